/* Reaches the OpenCL driver through its objects, so that preloading us never loads OpenCL. */
#pragma once

#include <CL/cl_icd.h>

/* Every object of an installable driver starts with a pointer to the driver's functions. */
static inline const cl_icd_dispatch *driver_of(const void *object)
{
    return *(const cl_icd_dispatch *const *)object;
}
