/* The data for one shape: buffers on the device, and what the outputs should come to. */
#pragma once

#include "kernels/backend/backend.h"
#include "kernels/run/variant.h"

/* One element of an output. */
struct sample {
    size_t index;
    double scale; /* what its error is measured against */
    number value;
};

struct device_buffer {
    const struct run_spec_buffer *spec;
    struct input input; /* its type and count hold for every direction */
    struct memory memory;
    struct memory pristine; /* what an output is restored from */
    struct sample *samples; /* of an output, by rising index */
    size_t sample_count;
};

struct problem {
    const struct backend *backend;
    struct variant variant; /* the one that it was made for; any other of its shape can use it */
    struct device_buffer buffers[RUN_SPEC_MAX_BUFFERS];
    size_t buffer_count;
    bool thorough;
};

/* Fills the inputs and chooses the samples, whose values are then up to a reference. With
 * `thorough` they are all of the outputs' elements, up to some millions. */
int problem_create(struct problem **out, const struct backend *backend,
                   const struct variant *variant, bool thorough, struct failure *failure);
void problem_free(struct problem *problem);

/* Before a run that will be checked: poisons or refills the outputs, and zeroes the scratch. */
int problem_reset(struct problem *problem, const struct variant *variant, struct failure *failure);

/* Before any other run: only sizes the scratch for this variant. */
int problem_adapt(struct problem *problem, const struct variant *variant, struct failure *failure);

/* VERDICT_WRONG if a kernel wrote to a guard zone or to an input. */
int problem_check_bounds(const struct problem *problem, struct failure *failure);

/* Reads what the device holds at each of an output's samples. The caller frees it. */
int problem_read_samples(const struct problem *problem, const struct device_buffer *buffer,
                         void **elements, struct failure *failure);

/* NULL if the run spec has no buffer of that name. */
const struct device_buffer *problem_buffer(const struct problem *problem, const char *name);

/* 0 if the run spec has no scalar of that name. */
number problem_scalar(const struct problem *problem, const char *name);
