/* What a search is told before it starts. */
#pragma once

#include "daemon/jobs/job.h"
#include "proto/worker_kernel.h"

struct tune_input {
    const char *incumbent_origin; /* NULL if nothing is served */
    map_key incumbent_key;        /* of its parameters as the worker reports them */
};

/* For the disk thread. Completes the order with a seed, the incumbent, the rows of related devices,
 * the earlier trials, and what has failed verification. Gives it encoded. */
int tune_input_make(json_t **order, struct tune_input *input, struct disk_thread *disk,
                    const struct job *job, const struct tune_order *asked, struct fault *fault);

/* The origin of the row that a lookup of the job's kernel gets, without a shape. NULL if none. */
const char *tune_input_served_origin(const struct catalog *catalog, const struct job *job);
