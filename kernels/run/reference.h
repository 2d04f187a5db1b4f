/* The functions that compute what a built-in kernel's output should be. */
#pragma once

#include "kernels/run/problem.h"

/* Computes a built-in kernel's only output on the CPU: each sample's value, and as its scale the
 * sum of the sizes of the terms that went into it. The indices rise. `earlier` is a finished sample
 * from before them, or zeroed, from which a running result can go on. Threads call it at once. */
struct reference {
    const char *name;
    void (*compute)(const struct problem *problem, struct sample *samples, size_t count,
                    const struct sample *earlier);
    struct reference *next;
};

void reference_register(struct reference *reference);

/* Defines the function that a description names in "reference": {"function": "NAME"}. */
#define REFERENCE(name)                                                                            \
    static void compute_##name(const struct problem *, struct sample *, size_t,                    \
                               const struct sample *);                                             \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static struct reference reference = { #name, compute_##name, NULL };                       \
        reference_register(&reference);                                                            \
    }                                                                                              \
    static void compute_##name(const struct problem *problem, struct sample *samples,              \
                               size_t count, __attribute__((unused)) const struct sample *earlier)

/* For those functions. An input that the run spec lacks ends the worker. */
const struct input *reference_input(const struct problem *problem, const char *name);

static inline size_t reference_size(const struct problem *problem, const char *name)
{
    return (size_t)variant_get(&problem->variant, name);
}

static inline void sample_add(struct sample *sample, number term)
{
    sample->value += term;
    sample->scale += number_size(term);
}

/* The run spec's function, or NULL if there is none of that name. */
const struct reference *reference_find(const struct run_spec *spec);

/* Fills in the problem's samples from the run spec's function. */
int reference_compute(struct problem *problem, struct failure *failure);

/* The largest error so far, relative to the samples' scales, and the most that was allowed. */
struct accuracy {
    double error, tolerance;
    size_t problems; /* how many were compared, each at one shape */
    bool is_partial; /* a comparison that was to be in full had to leave outputs out */
};

static inline void accuracy_add(struct accuracy *accuracy, double error, double tolerance)
{
    if (isfinite(error) && error >= accuracy->error) {
        accuracy->error = error;
        accuracy->tolerance = tolerance;
    }
}
