/* The calls on which a kernel is tuned when nobody names any. */
#pragma once

#include "tables/calls/routine_call.h"

enum {
    SPREAD_MAX_CALLS = 32,
};

/* Returns how many, which is 0 for a kernel that is tuned at one shape. */
size_t spread_calls(const char *kernel, enum precision precision, bool on_cpu,
                    struct routine_call calls[SPREAD_MAX_CALLS]);
