/* What a search for rows for some calls is told before it starts. */
#pragma once

#include "daemon/jobs/job.h"
#include "proto/worker_workload.h"

/* For the disk thread. Completes the order with a seed, the recorded calls if it has none, the
 * descriptions, and what is known of their rows. Gives it encoded. */
int workload_input_make(json_t **order, struct disk_thread *disk, const struct job *job,
                        const struct workload_order *asked, struct fault *fault);
