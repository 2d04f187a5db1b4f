#include "kernels/run/reference.h"

REFERENCE(gemv)
{
    const struct input *a = reference_input(problem, "a"), *x = reference_input(problem, "x");
    const struct input *y = reference_input(problem, "y");
    const number alpha = problem_scalar(problem, "alpha"), beta = problem_scalar(problem, "beta");
    const size_t m = reference_size(problem, "m"), offset = reference_size(problem, "a_offset");
    const bool transposed = reference_size(problem, "transpose_a");

    for (struct sample *sample = samples; sample < samples + count; sample++) {
        const size_t i = sample->index;

        for (size_t j = 0; j < x->count; j++)
            sample_add(sample, alpha * input_at(a, offset + (transposed ? i * m + j : j * m + i)) *
                                   input_at(x, j));
        sample_add(sample, beta * input_at(y, i));
    }
}
