/* The daemon's side of the shared counter in proto/counter.h. */
#pragma once

#include "proto/counter.h"
#include "tables/base/fault.h"

struct generation {
    uint64_t value;
    int fd; /* to give to clients; -1 if the page could not be made, and then they do not cache */
    struct counter_page *page;
    struct robust_list_head held;
    struct robust_list entry;
};

/* Call on the main thread. `generation` must stay in place until the process ends. */
int generation_init(struct generation *generation, struct fault *fault);
void generation_advance(struct generation *generation);
