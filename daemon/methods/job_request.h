/* What the methods that start jobs read alike. */
#pragma once

#include "daemon/jobs/queue.h"
#include "proto/worker_kernel.h"
#include "tables/resolve/resolve.h"

/* Kernels run only on a device that is installed here. */
int job_request_find_device(const struct node *node, const struct query *query,
                            const struct target *target, struct worker_device *device,
                            struct fault *fault);

/* Reads the argument "budget" into the request, and sets the worker's deadline by it. */
int job_request_read_budget(const struct rpc *rpc, struct job_request *request,
                            struct fault *fault);

/* After job_request_read_budget. Trials that come without a budget take as long as they need. */
int job_request_read_trials(const struct rpc *rpc, struct job_request *request,
                            struct tune_order *order, struct fault *fault);
