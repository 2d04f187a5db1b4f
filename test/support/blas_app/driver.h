/* Watches what CLBlast asks of PoCL, and makes PoCL act like hardware that we lack. */
#pragma once

#include <CL/cl.h>

/* The calling thread's launches since it last emptied this, as in " Xgemm=8x16 CopyMatrix=8x8". */
extern _Thread_local char driver_launches[1024];

/* Launches of groups of this width fail, as if the kernel needed too many registers. */
extern size_t driver_failing_width;

/* If it is set, each launch calls it first. */
extern void (*driver_before_launch)(void);

/* The device becomes an AMD GPU of that architecture, with the name that many of those share. */
void driver_pose_as_radeon(cl_device_id device, const char *arch);
