/* What a search is told before it starts. */
#pragma once

#include "daemon/jobs/job.h"

/* For the disk thread. Gives the job's state its incumbent, and an order that also has a seed, the
 * rows of related devices, the earlier trials, and what has failed verification. */
int tune_input_make(struct disk_thread *disk, const struct job *job, struct fault *fault);

/* The origin of the row that a lookup of the job's kernel gets, without a shape. NULL if none. */
const char *tune_input_served_origin(const struct catalog *catalog, const struct job *job);
