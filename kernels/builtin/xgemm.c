#include "kernels/run/reference.h"

REFERENCE(gemm)
{
    const struct input *a = reference_input(problem, "a"), *b = reference_input(problem, "b");
    const struct input *c = reference_input(problem, "c");
    const number alpha = problem_scalar(problem, "alpha"), beta = problem_scalar(problem, "beta");
    const size_t m = reference_size(problem, "m"), n = reference_size(problem, "n");
    const size_t k = reference_size(problem, "k");
    const bool transpose_a = reference_size(problem, "transpose_a");
    const bool transpose_b = reference_size(problem, "transpose_b");

    for (struct sample *sample = samples; sample < samples + count; sample++) {
        const size_t row = sample->index % m, column = sample->index / m;

        for (size_t i = 0; i < k; i++)
            sample_add(sample, alpha * input_at(a, transpose_a ? row * k + i : i * m + row) *
                                   input_at(b, transpose_b ? i * n + column : column * k + i));
        sample_add(sample, beta * input_at(c, sample->index));
    }
}
