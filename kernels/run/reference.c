#include "kernels/run/reference.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/base/event.h"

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

const struct reference *reference_find(const struct run_spec *spec)
{
    const struct reference *reference = references;

    while (reference && strcmp(reference->name, spec->reference_function) != 0)
        reference = reference->next;
    return reference;
}

int reference_compute(struct problem *problem, struct failure *failure)
{
    const struct run_spec *spec = problem->variant.job->spec;
    const struct reference *reference = reference_find(spec);

    if (!reference)
        return failure_set(failure, VERDICT_UNSUPPORTED, "there is no reference function '%s'",
                           spec->reference_function);
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const struct device_buffer *buffer = &problem->buffers[i];
        const size_t count = device_buffer_checked_count(buffer);
        struct sample *samples;

        if (!device_buffer_is_output(buffer))
            continue;
        samples = problem->expected[i].samples = memory_new(count, sizeof(*samples));
        for (size_t at = 0; at < count; at++)
            samples[at].index = device_buffer_index_at(buffer, at);
        reference->compute(problem, samples, count, &(struct sample){ 0 });
    }
    return 0;
}
