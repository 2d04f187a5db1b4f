/* Is this row right on this device, and how fast is it? */
#pragma once

#include "kernels/run/device_job.h"

/* Sends the job's events, up to and including the last. */
void verify(struct device_job *job);
