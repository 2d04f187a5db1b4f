#include "kernels/run/reference.h"

/* A maximum is exact, so the scales stay zero and any difference is wrong. */
REFERENCE(exclusive_max)
{
    const struct input *in = reference_input(problem, "in");
    double highest = (double)creall(earlier->value);
    size_t next = earlier->index;

    for (struct sample *sample = samples; sample < samples + count; sample++) {
        for (; next < sample->index; next++) {
            const double value = (double)creall(input_at(in, next));

            highest = value > highest ? value : highest;
        }
        sample->value = highest;
    }
}
