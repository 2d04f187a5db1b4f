#include "kernels/run/reference.h"

REFERENCE(axpy)
{
    const struct input *x = reference_input(problem, "x"), *y = reference_input(problem, "y");
    const number alpha = problem_scalar(problem, "alpha");

    for (struct sample *sample = samples; sample < samples + count; sample++) {
        sample_add(sample, alpha * input_at(x, sample->index));
        sample_add(sample, input_at(y, sample->index));
    }
}
