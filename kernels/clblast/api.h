/* The node's own CLBlast, declared here so that building needs none of its files. */
#pragma once

#include <CL/cl.h>

#include "kernels/failure.h"
#include "tables/calls/routine.h"
#include "tables/precision.h"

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

/* Loads the library. NULL if it is not installed. The caller frees the result. */
char *clblast_version(struct fault *why_not);

/* For example, DOT has no complex form and HEMV has no real one. */
bool clblast_has(const struct routine *routine, enum precision precision);

/* Replaces a kernel's row, which is an object of integers. Names that it lacks are ignored. */
int clblast_override(const char *kernel, enum precision precision, json_t *row,
                     struct failure *failure);

/* Large enough for any array of a call whose sizes are all 1. NULL if there is no memory. */
cl_mem clblast_tiny_buffer(void);

/* Compiles the routine for the rows in force, unless the library holds that program already. */
int clblast_compile(const struct routine *routine, enum precision precision,
                    struct failure *failure);

/* Makes the library drop its compiled programs. It keeps its rows. */
void clblast_forget_programs(void);

/* Enqueues the call `repeats` times. */
int clblast_enqueue(const struct clblast_call *call, size_t repeats, struct failure *failure);
