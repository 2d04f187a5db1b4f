#include "kernels/run/problem.h"

#include <stdlib.h>

#include "kernels/run/data_file.h"
#include "tables/base/random.h"

enum {
    /* At the timed shape, which may be gigabytes and is checked in every trial. */
    OUTPUT_WINDOW = 64,
    INPUT_WINDOW = 4096,

    /* Up to this size, making up an input again or computing an output on the CPU is quick. */
    SMALL_COUNT = 1 << 21,

    /* A longer axis is hardly ever summed over, unless that makes the output shorter. */
    LONGEST_SUMMED_AXIS = 1 << 16,
};

static enum precision type_of(const struct run_spec_buffer *spec, const struct variant *variant)
{
    return spec->type ?: variant->job->precision;
}

/* Libraries and the built-in kernels index with 32 bits. */
static int count_elements(const struct run_spec_buffer *spec, const struct variant *variant,
                          size_t *count, struct fault *fault)
{
    const struct device_job *job = variant->job;
    const bool is_32_bit = job->library || job->spec->reference_function;
    const int64_t least = spec->direction == DIRECTION_SCRATCH ? 0 : 1;
    int64_t size;

    if (variant_evaluate(variant, spec->size, least,
                         is_32_bit ? INT32_MAX : INT64_MAX / ELEMENT_MAX_BYTES, &size, fault) < 0)
        return fault_wrap(fault, "the size of %s", spec->name);
    *count = (size_t)size ?: 1; /* drivers refuse an empty buffer */
    return 0;
}

static int check_file(const struct npy *file, const struct run_spec_buffer *spec, size_t count,
                      struct fault *fault)
{
    if (file && file->count != count)
        return fault_set(fault, FAULT_BAD_REQUEST, "%s has %zu elements, but %s has %zu",
                         file->path, file->count, spec->name, count);
    return 0;
}

int problem_check_scratch(const struct variant *variant, struct fault *fault)
{
    const struct run_spec *spec = variant->job->spec;
    size_t count;

    for (size_t i = 0; i < spec->buffer_count; i++)
        if (spec->buffers[i].direction == DIRECTION_SCRATCH &&
            count_elements(&spec->buffers[i], variant, &count, fault) < 0)
            return -1;
    return 0;
}

int problem_check_size(const struct variant *variant, struct fault *fault)
{
    const struct run_spec *spec = variant->job->spec;
    const double memory_bytes = (double)variant->job->order->device.facts.memory_bytes;
    double bytes = 0;

    for (const struct run_spec_buffer *buffer = spec->buffers;
         buffer < spec->buffers + spec->buffer_count; buffer++) {
        size_t count;

        if (buffer->direction == DIRECTION_SCRATCH)
            continue;
        if (count_elements(buffer, variant, &count, fault) < 0 ||
            check_file(buffer->file, buffer, count, fault) < 0 ||
            check_file(buffer->expected, buffer, count, fault) < 0)
            return -1;
        bytes += (double)(count * precision_bytes(type_of(buffer, variant))) *
                 (buffer->direction == DIRECTION_IN ? 1 : 2);
    }
    if (bytes > memory_bytes)
        return fault_set(fault, FAULT_BUSY, "the shape needs %.0f MiB; the device has %.0f MiB",
                         bytes / 0x1p20, memory_bytes / 0x1p20);
    return 0;
}

static int describe_input(struct input *input, const struct run_spec_buffer *spec,
                          const struct variant *variant, struct fault *fault)
{
    int64_t below;

    *input = (struct input){ .type = type_of(spec, variant), .rising = spec->rising };
    if (spec->has_range && input_set_range(input, spec->low, spec->high, fault) < 0)
        return fault_wrap(fault, "the range of %s", spec->name);
    if (!spec->below)
        return 0;
    if (variant_evaluate(variant, spec->below, 1, INT32_MAX, &below, fault) < 0)
        return -1;
    input_set_below(input, below);
    return 0;
}

static void choose_checked(struct device_buffer *buffer, const struct run_spec *spec, bool thorough)
{
    const bool is_small = buffer->input.count <= SMALL_COUNT;

    if (!device_buffer_is_output(buffer) && !thorough && !is_small)
        device_buffer_choose_windows(buffer, INPUT_WINDOW);
    if (device_buffer_is_output(buffer) && (!thorough || (spec->reference_function && !is_small)))
        device_buffer_choose_windows(buffer, OUTPUT_WINDOW);
}

static int create_buffer(struct device_buffer *buffer, const struct variant *variant, bool thorough,
                         struct failure *failure)
{
    const struct run_spec_buffer *spec = buffer->spec;
    size_t count;

    if (describe_input(&buffer->input, spec, variant, &failure->fault) < 0)
        return -1;
    if (spec->direction == DIRECTION_SCRATCH)
        return 0;
    if (count_elements(spec, variant, &count, &failure->fault) < 0 ||
        device_buffer_allocate(buffer, count, !variant->job->unguarded_tests, failure) < 0)
        return -1;
    choose_checked(buffer, variant->job->spec, thorough);
    if (spec->has_fill &&
        input_set_fill(&buffer->input, spec->fill, spec->step, &failure->fault) < 0)
        return failure_wrap(failure, "the fill of %s", spec->name);
    if (spec->file)
        return data_file_read(spec->file, buffer, &buffer->input.elements, &failure->fault);
    return 0;
}

int problem_create(struct problem **out, const struct backend *backend,
                   const struct variant *variant, bool thorough, struct failure *failure)
{
    const struct run_spec *spec = variant->job->spec;
    struct problem *problem;

    if (problem_check_size(variant, &failure->fault) < 0)
        return -1;
    problem = memory_new(1, sizeof(*problem));
    problem->backend = backend;
    problem->variant = *variant;
    problem->is_thorough = thorough;
    for (size_t i = 0; i < spec->buffer_count; i++) {
        struct device_buffer *buffer = &problem->buffers[problem->buffer_count++];

        *buffer = (struct device_buffer){ .backend = backend, .spec = &spec->buffers[i] };
        if (create_buffer(buffer, variant, thorough, failure) < 0) {
            problem_free(problem);
            return -1;
        }
    }
    *out = problem;
    return 0;
}

void problem_free(struct problem *problem)
{
    if (!problem)
        return;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        device_buffer_release(&problem->buffers[i]);
        free(problem->expected[i].samples);
        free(problem->expected[i].elements);
    }
    free(problem);
}

void problem_choose_sample(struct problem *problem)
{
    problem->is_thorough = false;
    for (size_t i = 0; i < problem->buffer_count; i++)
        if (problem->buffers[i].spec->direction != DIRECTION_SCRATCH)
            choose_checked(&problem->buffers[i], problem->variant.job->spec, false);
}

size_t problem_count_outputs(const struct problem *problem)
{
    size_t count = 0;

    for (size_t i = 0; i < problem->buffer_count; i++)
        if (device_buffer_is_output(&problem->buffers[i]))
            count += problem->buffers[i].input.count;
    return count;
}

int problem_fill(struct problem *problem, uint64_t draw, struct failure *failure)
{
    for (size_t i = 0; i < problem->buffer_count; i++) {
        struct device_buffer *buffer = &problem->buffers[i];

        if (buffer->spec->direction == DIRECTION_SCRATCH)
            continue;
        buffer->input.seed =
            random_at(key_add_text(KEY_START, buffer->spec->name) + draw, buffer->input.count);
        if (device_buffer_fill(buffer, failure) < 0)
            return -1;
    }
    return 0;
}

static int restore_scratch(struct device_buffer *buffer, const struct variant *variant,
                           struct failure *failure)
{
    size_t count;

    if (variant->job->library) /* which brings its own */
        return 0;
    if (count_elements(buffer->spec, variant, &count, &failure->fault) < 0)
        return -1;
    if (count != buffer->input.count &&
        (device_buffer_allocate(buffer, count, !variant->job->unguarded_tests, failure) < 0 ||
         device_buffer_fill(buffer, failure) < 0)) {
        device_buffer_release(buffer);
        return -1;
    }
    return device_buffer_restore(buffer, failure);
}

int problem_restore(struct problem *problem, const struct variant *variant, struct failure *failure)
{
    int r = 0;

    for (size_t i = 0; i < problem->buffer_count && r == 0; i++) {
        struct device_buffer *buffer = &problem->buffers[i];

        if (buffer->spec->direction == DIRECTION_INOUT)
            r = device_buffer_restore(buffer, failure);
        else if (buffer->spec->direction == DIRECTION_SCRATCH)
            r = restore_scratch(buffer, variant, failure);
    }
    return r;
}

int problem_reset(struct problem *problem, const struct variant *variant, struct failure *failure)
{
    for (size_t i = 0; i < problem->buffer_count; i++)
        if (problem->buffers[i].spec->direction == DIRECTION_OUT &&
            device_buffer_restore(&problem->buffers[i], failure) < 0)
            return -1;
    return problem_restore(problem, variant, failure);
}

int problem_check_bounds(const struct problem *problem, struct failure *failure)
{
    for (size_t i = 0; i < problem->buffer_count; i++)
        if (device_buffer_check_bounds(&problem->buffers[i], failure) < 0)
            return -1;
    return 0;
}

/* A reduction has many inputs for each output. A matrix product or a prefix sum has not, but adds
 * along an axis of the shape. */
double problem_guess_terms(const struct problem *problem, const struct device_buffer *output)
{
    struct values shape;
    double terms = 1;

    variant_shape(&problem->variant, &shape);
    for (size_t i = 0; i < shape.count; i++)
        terms = fmax(terms, fmin((double)shape.numbers[i], LONGEST_SUMMED_AXIS));
    for (const struct device_buffer *buffer = problem->buffers;
         buffer < problem->buffers + problem->buffer_count; buffer++)
        if (run_spec_buffer_is_input(buffer->spec))
            terms = fmax(terms, (double)buffer->input.count / (double)output->input.count);
    return terms;
}

const struct device_buffer *problem_buffer(const struct problem *problem, const char *name)
{
    const int at = run_spec_find_buffer(problem->variant.job->spec, name);

    return at < 0 ? NULL : &problem->buffers[at];
}

number problem_scalar(const struct problem *problem, const char *name)
{
    const struct run_spec_scalar *scalar = run_spec_find_scalar(problem->variant.job->spec, name);
    struct fault ignored;
    number value = 0;

    if (scalar)
        variant_scalar(&problem->variant, scalar, &value, &ignored);
    return value;
}
