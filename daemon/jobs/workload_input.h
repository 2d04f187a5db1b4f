/* What a search for rows for some calls is told before it starts. */
#pragma once

#include "daemon/jobs/job.h"
#include "proto/worker_workload.h"

/* What the result must say about the calls from usage. */
struct workload_remarks {
    size_t left_out; /* for lack of room in the order */
    json_t *warning; /* see shortlist.h; the caller frees it */
};

/* For the disk thread. Completes the order with a seed, the calls from usage if it has none, the
 * descriptions, and what is known of their rows. Gives it encoded. */
int workload_input_make(json_t **order, struct disk_thread *disk, const struct job *job,
                        const struct workload_order *asked, struct workload_remarks *remarks,
                        struct fault *fault);
