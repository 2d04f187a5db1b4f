#include "kernels/run/reference.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/event.h"

/* Inputs have mean zero, so rounding errors add up like a random walk. A sum of any length, in
 * any order, then errs by well under one epsilon of the sum of its terms' sizes. Eight covers
 * the worst of millions of outputs, and complex products. */
enum {
    TOLERANCE_EPSILONS = 8,
};

static struct reference *references;

void reference_register(struct reference *reference)
{
    reference->next = references;
    references = reference;
}

const struct input *reference_input(const struct problem *problem, const char *name)
{
    const struct device_buffer *buffer = problem_buffer(problem, name);
    struct fault fault;

    if (buffer)
        return &buffer->input;
    fault_describe(&fault, FAULT_BAD_FILE, "the reference needs a buffer named %s", name);
    event_send_fault(&fault);
    exit(EXIT_FAILURE);
}

int reference_compute(struct problem *problem, struct failure *failure)
{
    const char *name = problem->variant.job->spec->reference_function;
    const struct reference *reference = references;

    while (reference && strcmp(reference->name, name) != 0)
        reference = reference->next;
    if (!reference)
        return failure_set(failure, VERDICT_UNSUPPORTED, "there is no reference function '%s'",
                           name);
    for (size_t i = 0; i < problem->buffer_count; i++)
        if (problem->buffers[i].samples)
            reference->compute(problem, problem->buffers[i].samples,
                               problem->buffers[i].sample_count);
    return 0;
}

/* The terms are unknown here, so an element that cancels to nearly nothing is measured against
 * the buffer's mean size instead of its own. */
static int adopt(struct device_buffer *buffer, const void *elements, struct failure *failure)
{
    double mean = 0;

    for (size_t i = 0; i < buffer->sample_count; i++) {
        struct sample *sample = &buffer->samples[i];

        sample->value = element_read(buffer->input.type, elements, i);
        sample->scale = number_size(sample->value);
        if (!isfinite(sample->scale))
            return failure_set(failure, VERDICT_UNSUPPORTED, "%s[%zu] is unwritten or not finite",
                               buffer->spec->name, sample->index);
        mean += sample->scale / (double)buffer->sample_count;
    }
    for (size_t i = 0; i < buffer->sample_count; i++)
        buffer->samples[i].scale = fmax(buffer->samples[i].scale, mean);
    return 0;
}

int reference_capture(struct problem *problem, struct failure *failure)
{
    int r = problem_check_bounds(problem, failure);

    for (size_t i = 0; i < problem->buffer_count && r == 0; i++) {
        struct device_buffer *buffer = &problem->buffers[i];
        void *elements = NULL;

        if (buffer->samples)
            r = problem_read_samples(problem, buffer, &elements, failure)
                    ?: adopt(buffer, elements, failure);
        free(elements);
    }
    return r;
}

static int compare(const struct device_buffer *buffer, const void *elements, double tolerance,
                   struct accuracy *accuracy, struct failure *failure)
{
    const enum precision type = buffer->input.type;
    size_t wrong = 0, first = 0;
    char found[NUMBER_TEXT_BYTES], expected[NUMBER_TEXT_BYTES];

    for (size_t i = 0; i < buffer->sample_count; i++) {
        const struct sample *sample = &buffer->samples[i];
        const double error = number_size(element_read(type, elements, i) - sample->value) /
                             (sample->scale + element_types[type].smallest);

        /* Put this way round, a NaN fails. */
        if (!(error <= tolerance) && wrong++ == 0)
            first = i;
        accuracy_add(accuracy, error, tolerance);
    }
    if (wrong == 0)
        return 0;
    return failure_set(
        failure, VERDICT_WRONG,
        "%zu of %zu values checked are wrong; %s[%zu] is %s, not %s (the tolerance is %.2g)", wrong,
        buffer->sample_count, buffer->spec->name, buffer->samples[first].index,
        number_format(found, type, element_read(type, elements, first)),
        number_format(expected, type, buffer->samples[first].value), tolerance);
}

static double tolerance_for(const struct run_spec *spec, enum precision type)
{
    const double epsilon = element_types[type].epsilon;

    return spec->tolerance > 0 && epsilon > 0 ? spec->tolerance : TOLERANCE_EPSILONS * epsilon;
}

int reference_compare(const struct problem *problem, struct accuracy *accuracy,
                      struct failure *failure)
{
    const struct run_spec *spec = problem->variant.job->spec;
    int r = problem_check_bounds(problem, failure);

    accuracy->problems++;
    for (size_t i = 0; i < problem->buffer_count && r == 0; i++) {
        const struct device_buffer *buffer = &problem->buffers[i];
        void *elements = NULL;

        if (buffer->samples)
            r = problem_read_samples(problem, buffer, &elements, failure)
                    ?: compare(buffer, elements, tolerance_for(spec, buffer->input.type), accuracy,
                               failure);
        free(elements);
    }
    return r;
}
