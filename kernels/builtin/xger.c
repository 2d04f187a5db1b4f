#include "kernels/run/reference.h"

REFERENCE(ger)
{
    const struct input *x = reference_input(problem, "x"), *y = reference_input(problem, "y");
    const struct input *a = reference_input(problem, "a");
    const number alpha = problem_scalar(problem, "alpha");

    for (struct sample *sample = samples; sample < samples + count; sample++) {
        const size_t i = sample->index;

        sample_add(sample, alpha * input_at(x, i % x->count) * input_at(y, i / x->count));
        sample_add(sample, input_at(a, i));
    }
}
