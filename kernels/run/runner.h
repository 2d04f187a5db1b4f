/* The two ways to run a variant: the description's own source, or the installed library. */
#pragma once

#include "kernels/run/problem.h"

struct runner {
    /* Compiles, unless this process has done so before. Launches nothing. */
    int (*build)(const struct backend *backend, const struct variant *variant,
                 struct failure *failure);
    int (*run)(const struct problem *problem, const struct variant *variant, double *ms,
               struct failure *failure);
};

extern const struct runner runner_source;

/* Fails if the variant's defines, scratch sizes or launch have no usable value at its shape, as
 * with a grid of 0. Needs no device. */
int runner_source_check(const struct variant *variant, struct fault *fault);

/* Runs other kernels, such as a plain one that serves as the reference. */
int runner_source_launch(const struct problem *problem, const struct variant *variant,
                         const struct run_spec_launch *launch, double *ms, struct failure *failure);
