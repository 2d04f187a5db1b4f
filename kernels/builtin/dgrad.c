#include "kernels/run/reference.h"

REFERENCE(gradient)
{
    const struct input *basis = reference_input(problem, "basis");
    const struct input *at_nodes = reference_input(problem, "nodes");
    const size_t points = reference_size(problem, "m"), nodes = reference_size(problem, "k");
    const size_t elements = reference_size(problem, "n");

    for (struct sample *sample = samples; sample < samples + count; sample++) {
        const size_t q = sample->index % points, e = sample->index / points % elements;
        const size_t c = sample->index / points / elements;

        for (size_t p = 0; p < nodes; p++)
            sample_add(sample, input_at(basis, (c * points + q) * nodes + p) *
                                   input_at(at_nodes, e * nodes + p));
    }
}

REFERENCE(gradient_transposed)
{
    const struct input *basis = reference_input(problem, "basis");
    const struct input *at_points = reference_input(problem, "points");
    const size_t nodes = reference_size(problem, "m"), points = reference_size(problem, "k");
    const size_t elements = reference_size(problem, "n");
    const size_t dimensions = reference_size(problem, "dimensions");

    for (struct sample *sample = samples; sample < samples + count; sample++) {
        const size_t p = sample->index % nodes, e = sample->index / nodes;

        for (size_t c = 0; c < dimensions; c++)
            for (size_t q = 0; q < points; q++)
                sample_add(sample, input_at(basis, (c * points + q) * nodes + p) *
                                       input_at(at_points, (c * elements + e) * points + q));
    }
}
