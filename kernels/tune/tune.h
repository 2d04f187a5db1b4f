/* Searches a kernel's space for parameters that beat what an app gets now. */
#pragma once

#include "kernels/run/device_job.h"

/* Sends the job's events, up to and including the last. */
void tune(struct device_job *job);
