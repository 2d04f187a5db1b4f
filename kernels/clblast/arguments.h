/* A call as CLBlast's C functions take it. */
#pragma once

#include <CL/cl.h>

#include "tables/calls/routine.h"
#include "tables/values/precision.h"

enum {
    CLBLAST_MAX_OPTIONS = 5,
    CLBLAST_MAX_SIZES = 13,
    CLBLAST_MAX_ARRAYS = 3,
};

union clblast_scalar {
    cl_half half;
    cl_float single;
    cl_double twice;
    cl_float2 complex_single;
    cl_double2 complex_twice;
};

/* The arguments of any routine, sorted by type. Each list is in the routine's own order. */
struct clblast_call {
    const struct routine *routine;
    enum precision precision;
    int options[CLBLAST_MAX_OPTIONS]; /* the layout, transposes and so on, as CLBlast's numbers */
    size_t sizes[CLBLAST_MAX_SIZES];
    union clblast_scalar alpha, beta;
    struct clblast_array {
        cl_mem buffer;
        size_t offset;
        size_t step;   /* the increment or leading dimension */
        size_t stride; /* from one matrix of a batch to the next */
    } arrays[CLBLAST_MAX_ARRAYS];
    cl_command_queue queue;
    cl_event *last_kernel; /* receives an event, unless it is NULL */
};
