/* Chooses the runner, the back end and the shape for an order. */
#pragma once

#include "kernels/run/device_job.h"

/* Touches no driver, so the caller may still fork. On failure, too, the job is to be freed. */
int job_setup(struct device_job *job, const struct kernel_order *order, struct failure *failure);
