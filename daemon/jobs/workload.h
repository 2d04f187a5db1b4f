/* The job that tunes a list of calls. The worker searches and races; this gives it what is known,
 * and stores the finalists with their evidence. */
#pragma once

#include "daemon/jobs/queue.h"
#include "proto/worker_workload.h"

/* Its order is a workload_order. One without calls gets those that were used on the device. */
extern const struct job_kind workload_job;
