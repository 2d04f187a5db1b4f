/* CLBlast's tuners: which kernel each one tunes, and what its result file says. */
#pragma once

#include <stddef.h>

struct tuner_kind {
    const char *name;        /* "kernel_family" */
    const char *kernel;      /* paramd's name */
    const char *entry_point; /* "kernel" in the results */
    const char *axes[8];     /* the "arg_" sizes that make up the shape; ends with NULL */
    int scalars;             /* how many of "arg_alpha" and "arg_beta" it states */
    const char *half;        /* if it tunes half of a row: its one parameter */
    const char *routine;
};

/* Rivals such as xgemm_1 and xgemm_12 are of one kind. NULL if there is none. */
const struct tuner_kind *tuner_kind_of_name(const char *name);

/* The first kind of tuner for a kernel, and then its other half. NULL if there is none. */
const struct tuner_kind *tuner_kind_of_kernel(const char *kernel);
const struct tuner_kind *tuner_kind_next_half(const struct tuner_kind *kind);
