/* The tune job. The worker searches; this gives it what is known, stores each trial, and serves
 * the winner. */
#pragma once

#include "daemon/jobs/kernel_job.h"

/* Its order is a tune_order, which it completes when its turn comes. */
extern const struct job_kind tune_job;
