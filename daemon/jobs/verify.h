/* The verify job: run the parameters in a worker, and remember the verdict. */
#pragma once

#include "daemon/jobs/kernel_job.h"

/* Its order is a verify_order. */
extern const struct job_kind verify_job;

/* The reply for parameters whose verdict is plain without running them. */
json_t *verify_reply_unrun(const char *kernel, const struct verify_order *order,
                           enum verdict verdict, const char *detail);
