/* The OpenCL back end's insides, for a library that runs on the same queue. */
#pragma once

#include <CL/cl.h>

#include "kernels/backend/backend.h"

extern struct opencl {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} opencl;

/* Both return 0 for CL_SUCCESS. The first is for errors that no kernel's parameters can be blamed
 * for, and the second for waiting on kernels. */
int opencl_check(cl_int error, const char *what, struct failure *failure);
int opencl_check_run(cl_int error, struct failure *failure);

/* Each of these describes an error and returns -1. */
int opencl_launch_failed(cl_int error, const char *what, struct failure *failure);
int opencl_build_failed(cl_program program, struct failure *failure);

/* Waits for the queue. Gives the time from the `since` stamp of `first` to the end of `last`. */
int opencl_finish(cl_event first, cl_profiling_info since, cl_event last, double *ms,
                  struct failure *failure);
