/* The node's own CLBlast, declared here so that building needs none of its files. */
#pragma once

#include "kernels/base/failure.h"
#include "kernels/clblast/arguments.h"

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
