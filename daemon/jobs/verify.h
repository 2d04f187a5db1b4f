/* The verify job: run the parameters in a worker, and remember the verdict. */
#pragma once

#include "daemon/jobs/queue.h"

extern const struct job_kind verify_job;

/* Takes `fields`. */
json_t *verify_result(const json_t *order, json_t *fields);
