/* One distinct call: its rows, and how often it was made. */
#pragma once

#include "client/clblast/plans.h"

struct tally {
    struct adapted_device *device;
    struct routine_call call;
    struct decision decision;

    /* Calls that have not been reported, by the rows that they ran with. */
    _Atomic uint64_t with_own_rows, with_token;
};

map_key tally_key(const struct adapted_device *device, const struct routine_call *call);
bool tally_is_of(const struct tally *tally, const struct adapted_device *device,
                 const struct routine_call *call);

struct tally_list {
    struct tally *items;
    size_t count, capacity;
};
