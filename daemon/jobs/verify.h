/* The verify job: run the parameters in a worker, and remember the verdict. */
#pragma once

#include "daemon/jobs/kernel_job.h"

/* `request` has everything but the kind and the state. The job keeps its own copy of the order. */
int verify_submit(struct jobs *jobs, struct rpc *rpc, struct job_request *request,
                  const struct verify_order *order, struct fault *fault);

/* The reply for parameters whose verdict is plain without running them. */
json_t *verify_reply_unrun(const char *kernel, const struct verify_order *order,
                           enum verdict verdict, const char *detail);
