/* The job that tunes a list of calls. The worker searches and races; this gives it what is known,
 * and stores the finalists with their evidence. */
#pragma once

#include "daemon/jobs/queue.h"
#include "proto/worker_workload.h"

/* `request` has everything but the kind and the state. An order without calls gets those that were
 * recorded on the device. The job keeps its own copy, and fills in the rest when its turn comes. */
int workload_submit(struct jobs *jobs, struct rpc *rpc, struct job_request *request,
                    const struct workload_order *order, struct fault *fault);
