#include "kernels/run/reference.h"

REFERENCE(dot)
{
    const struct input *x = reference_input(problem, "x"), *y = reference_input(problem, "y");

    for (struct sample *sample = samples; sample < samples + count; sample++)
        for (size_t i = 0; i < x->count; i++)
            sample_add(sample, input_at(x, i) * input_at(y, i));
}
