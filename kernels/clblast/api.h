/* The node's own CLBlast, declared here so that building needs none of its files. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

#include "tables/precision.h"
#include "tables/values.h"

enum clblast_status {
    CLBLAST_NOT_IMPLEMENTED = -1024,
    CLBLAST_INVALID_DIMENSION = -1017,
    CLBLAST_INVALID_LOCAL_MEMORY = -2046,
};

union clblast_scalar {
    cl_half half;
    cl_float single;
    cl_double twice;
    cl_float2 complex_single;
    cl_double2 complex_twice;
};

/* What any of the routines might take, in BLAS's names. Matrices are column-major and dense. */
struct clblast_call {
    enum precision precision;
    size_t m, n, k, a_offset;
    bool transpose_a, transpose_b;
    union clblast_scalar alpha, beta;
    cl_mem a, b, c, x, y, dot;
    cl_command_queue queue;
    cl_event last_kernel; /* out */
};

/* Loads the library. NULL if it is not installed. The caller frees the result. */
char *clblast_version(struct fault *why_not);

/* Both return CLBlast's status, which is 0 or one of OpenCL's errors or of its own. */
int clblast_override(cl_device_id device, const char *kernel, enum precision precision,
                     const struct values *row);
int clblast_call(const char *routine, struct clblast_call *call);
