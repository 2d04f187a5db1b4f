/* A speed that no kernel can reach on a device. One that is measured points to a kernel that skips
 * its work, or to a description that overstates it. */
#pragma once

#include "kernels/run/device_job.h"

/* The least time that a run at the job's shape could take, or 0 if the device tells too little. */
double speed_limit_ms(const struct device_job *job);
