/* Answers for a Triton kernel when there is no program, and so no list of configs: a record's own
 * configs stand in for it. Launch records answer only if no record of the autotuner is selected. */
#pragma once

#include "tables/autotune/choose.h"

struct autotune_lookup {
    const struct autotune_sets *shared;
    const json_t *filter; /* as for autotune_is_within; it has "device" and "kernel" */
    bool explain;

    /* The user's and the shared ones for that device and kernel, in order of rank. */
    const struct autotune_found *records;
    size_t record_count;
};

/* Gives a new object, which is the result of the method `lookup`. */
int autotune_lookup(const struct autotune_lookup *lookup, json_t **result, struct fault *fault);
