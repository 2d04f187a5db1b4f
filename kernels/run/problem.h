/* The data for one shape: buffers on the device, and what the outputs should come to. */
#pragma once

#include "kernels/run/buffer.h"
#include "kernels/run/variant.h"

/* One element of an output. */
struct sample {
    size_t index;
    double scale; /* what its error is measured against */
    number value;
};

/* The right values of an output's checked elements, in one of two forms. */
struct expectation {
    struct sample *samples; /* from a reference function */

    void *elements;      /* from a reference kernel */
    double typical_size; /* of those */
    const char *vacuity; /* why they show no work, such as "is all zeros"; or NULL */
};

struct problem {
    const struct backend *backend;
    struct variant variant; /* the one that it was made for; any other of its shape can use it */
    struct device_buffer buffers[RUN_SPEC_MAX_BUFFERS];
    struct expectation expected[RUN_SPEC_MAX_BUFFERS];
    size_t buffer_count;
    bool is_thorough;
};

/* Fails if the data at the variant's shape could never be made on this device, or from its files.
 * Needs no device. */
int problem_check_size(const struct variant *variant, struct fault *fault);

/* Fails if a scratch buffer has no usable size with the variant's parameters. */
int problem_check_scratch(const struct variant *variant, struct fault *fault);

/* Allocates the buffers. With `thorough` all of their elements are checked, and otherwise a sample
 * of the large ones. A reference function's values are too large to keep, so its large outputs are
 * sampled either way. What is expected is then up to a reference. */
int problem_create(struct problem **out, const struct backend *backend,
                   const struct variant *variant, bool thorough, struct failure *failure);
void problem_free(struct problem *problem);

/* From now on only a sample is checked. What is expected must then be found again. */
void problem_choose_sample(struct problem *problem);

/* The elements of all the outputs. */
size_t problem_count_outputs(const struct problem *problem);

/* Makes up the data. Each `draw` gives other inputs. */
int problem_fill(struct problem *problem, uint64_t draw, struct failure *failure);

/* Before any run: restores what a kernel may both read and write, which is the "inout" buffers and
 * the scratch, at the size that this variant needs. */
int problem_restore(struct problem *problem, const struct variant *variant,
                    struct failure *failure);

/* Before a run that will be checked: also marks the "out" buffers as unwritten. */
int problem_reset(struct problem *problem, const struct variant *variant, struct failure *failure);

/* VERDICT_WRONG if a kernel wrote to a guard zone or to an input. */
int problem_check_bounds(const struct problem *problem, struct failure *failure);

/* A generous guess at the length of the longest sum that goes into an element of the output. */
double problem_guess_terms(const struct problem *problem, const struct device_buffer *output);

/* NULL if the run spec has no buffer of that name. */
const struct device_buffer *problem_buffer(const struct problem *problem, const char *name);

/* 0 if the run spec has no scalar of that name. */
number problem_scalar(const struct problem *problem, const char *name);
