#pragma once

#include <CL/cl.h>

/* The program has reached CLBlast without passing a wrapper. The first time, this makes the real
 * overrides that paramd_clblast_apply would, before the program can make any of its own. */
void apply_after_bypass(cl_device_id id);
