#pragma once

#include <CL/cl.h>

/* paramd_clblast_apply, unless that was already tried on this device with CLBlast loaded. */
void apply_once(cl_device_id device);
