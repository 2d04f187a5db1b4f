#include "tables/description/footprint.h"

double footprint_evaluate(const struct description *description, enum precision precision,
                          const struct values *shape, const struct expr *expr)
{
    int64_t variables[DESCRIPTION_MAX_VARIABLES] = { 0 }, result;
    int64_t *next = variables + description->param_count;

    for (size_t i = 0; i < shape->count; i++)
        *next++ = shape->numbers[i];
    *next++ = (int64_t)precision_bytes(precision);
    for (size_t i = 0; i < description->let_count; i++)
        expr_evaluate(description->lets[i], variables, next++);
    return expr_evaluate(expr, variables, &result) ? (double)result : 0;
}

/* Outputs count twice, as each has a copy to be restored from. */
double footprint_bytes(const struct description *description, enum precision precision,
                       const struct values *shape)
{
    const struct run_spec *spec = description->run;
    double total = 0;

    for (size_t i = 0; i < spec->buffer_count; i++) {
        const struct run_spec_buffer *buffer = &spec->buffers[i];

        if (buffer->direction != DIRECTION_SCRATCH)
            total += footprint_evaluate(description, precision, shape, buffer->size) *
                     (double)precision_bytes(buffer->type ?: precision) *
                     (buffer->direction == DIRECTION_IN ? 1 : 2);
    }
    return total;
}

static bool has_files(const struct run_spec *spec)
{
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (spec->buffers[i].file || spec->buffers[i].expected)
            return true;
    return false;
}

void footprint_shrink(const struct description *description, enum precision precision,
                      struct values *shape, int64_t memory_bytes)
{
    if (shape->count == 0 || has_files(description->run))
        return;
    while (footprint_bytes(description, precision, shape) > (double)memory_bytes / 4) {
        int64_t *largest = shape->numbers;

        for (size_t i = 1; i < shape->count; i++)
            if (shape->numbers[i] > *largest)
                largest = &shape->numbers[i];
        if (*largest < 2)
            return;
        *largest /= 2;
    }
}
