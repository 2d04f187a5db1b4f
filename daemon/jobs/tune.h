/* The tune job. The worker searches; this gives it what is known, stores each trial, and serves
 * the winner. */
#pragma once

#include "daemon/jobs/kernel_job.h"

/* `request` has everything but the kind and the state. The job keeps its own copy of the order,
 * and fills in the rest when its turn comes. */
int tune_submit(struct jobs *jobs, struct rpc *rpc, struct job_request *request,
                const struct tune_order *order, struct fault *fault);
