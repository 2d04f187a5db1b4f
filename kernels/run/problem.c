#include "kernels/run/problem.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tables/base/random.h"

enum {
    GUARD_BYTES = 16 * 1024,
    CHUNK_BYTES = 4 * 1024 * 1024,
    MOST_SAMPLES = 1 << 21,
    WINDOW_COUNT = 32,
    WINDOW_LENGTH = 64,

    /* In every floating-point type: a NaN; a huge number, which spoils any result that reads
     * it; and a small one, which any stray addition changes. */
    POISON = 0xff,
    INPUT_GUARD = 0x7f,
    OUTPUT_GUARD = 0x3c,
};

static bool is_output(const struct device_buffer *buffer)
{
    return buffer->spec->direction == DIRECTION_OUT || buffer->spec->direction == DIRECTION_INOUT;
}

static int guard_byte(const struct device_buffer *buffer)
{
    return buffer->spec->direction == DIRECTION_IN ? INPUT_GUARD : OUTPUT_GUARD;
}

static int write_guards(const struct backend *backend, const struct device_buffer *buffer,
                        const struct memory *memory, struct failure *failure)
{
    unsigned char zone[GUARD_BYTES];

    if (!memory->guard)
        return 0;
    memset(zone, guard_byte(buffer), sizeof(zone));
    if (backend->write(memory, 0, zone, sizeof(zone), failure) < 0)
        return -1;
    return backend->write(memory, memory->guard + memory->bytes, zone, sizeof(zone), failure);
}

static int fill(const struct backend *backend, const struct device_buffer *buffer,
                const struct memory *memory, struct failure *failure)
{
    const enum direction direction = buffer->spec->direction;
    const size_t size = precision_bytes(buffer->input.type);
    const size_t room = memory->bytes < CHUNK_BYTES ? memory->bytes : CHUNK_BYTES;
    void *chunk = memory_new(room, 1);
    int r = write_guards(backend, buffer, memory, failure);

    if (direction == DIRECTION_OUT)
        memset(chunk, POISON, room);
    for (size_t done = 0; done < memory->bytes && r == 0; done += room) {
        const size_t bytes = memory->bytes - done < room ? memory->bytes - done : room;

        if (direction == DIRECTION_IN || direction == DIRECTION_INOUT)
            input_generate(&buffer->input, done / size, bytes / size, chunk);
        r = backend->write(memory, memory->guard + done, chunk, bytes, failure);
    }
    free(chunk);
    return r;
}

/* Windows run from the first element to the last, at uneven steps so as not to follow a tiling. */
static size_t window_start(size_t window, size_t count)
{
    const size_t step = count / WINDOW_COUNT;

    if (window == WINDOW_COUNT - 1)
        return count - WINDOW_LENGTH;
    return window ? window * step + random_at(count, window) % (step - WINDOW_LENGTH + 1) : 0;
}

static void choose_samples(struct device_buffer *buffer, bool thorough)
{
    const size_t count = buffer->input.count, few = (size_t)WINDOW_COUNT * WINDOW_LENGTH;
    const bool all = count <= (thorough ? MOST_SAMPLES : few);

    buffer->sample_count = all ? count : few;
    buffer->samples = memory_new(buffer->sample_count, sizeof(*buffer->samples));
    for (size_t i = 0; i < buffer->sample_count; i++)
        buffer->samples[i].index =
            all ? i : window_start(i / WINDOW_LENGTH, count) + i % WINDOW_LENGTH;
}

/* Gives the buffer memory of the size that `variant` needs. Returns 1 if that memory is new. */
static int allocate(const struct backend *backend, struct device_buffer *buffer,
                    const struct variant *variant, struct failure *failure)
{
    int64_t count;

    /* Kernels and libraries index with 32 bits. */
    if (variant_evaluate(variant, buffer->spec->size, 1, INT32_MAX, &count, &failure->fault) < 0)
        return failure_wrap(failure, "the size of %s", buffer->spec->name);
    if ((size_t)count == buffer->input.count)
        return 0;
    backend->release(&buffer->memory);
    buffer->input.count = 0;
    buffer->memory.bytes = (size_t)count * precision_bytes(buffer->input.type);
    buffer->memory.guard = variant->job->unguarded_tests ? 0 : GUARD_BYTES;
    if (backend->allocate(&buffer->memory, failure) < 0)
        return -1;
    buffer->input.count = (size_t)count;
    return 1;
}

static int create_buffer(struct problem *problem, struct device_buffer *buffer,
                         struct failure *failure)
{
    const struct backend *backend = problem->backend;
    const struct run_spec_buffer *spec = buffer->spec;

    buffer->input = (struct input){
        .type = spec->type ?: problem->variant.job->precision,
        .seed = key_add_text(KEY_START, spec->name),
        .below = 100,
        .rising = spec->rising,
    };
    if (spec->direction == DIRECTION_SCRATCH)
        return 0;
    if ((spec->below && variant_evaluate(&problem->variant, spec->below, 1, INT32_MAX,
                                         &buffer->input.below, &failure->fault) < 0) ||
        allocate(backend, buffer, &problem->variant, failure) < 0)
        return -1;
    buffer->input.seed = random_at(buffer->input.seed, buffer->input.count);
    if (!is_output(buffer))
        return fill(backend, buffer, &buffer->memory, failure);
    if (problem->thorough && buffer->input.count > MOST_SAMPLES &&
        !problem->variant.job->spec->reference_function)
        return failure_set(failure, VERDICT_UNSUPPORTED,
                           "%s has over %d elements, too many to check each; give the test a small "
                           "size on every axis",
                           spec->name, MOST_SAMPLES);
    choose_samples(buffer, problem->thorough);
    buffer->pristine.bytes = buffer->memory.bytes;
    buffer->pristine.guard = buffer->memory.guard;
    if (backend->allocate(&buffer->pristine, failure) < 0)
        return -1;
    return fill(backend, buffer, &buffer->pristine, failure);
}

int problem_create(struct problem **out, const struct backend *backend,
                   const struct variant *variant, bool thorough, struct failure *failure)
{
    const struct run_spec *spec = variant->job->spec;
    struct problem *problem = memory_new(1, sizeof(*problem));

    problem->backend = backend;
    problem->thorough = thorough;
    problem->variant = *variant;
    problem->buffer_count = spec->buffer_count;
    for (size_t i = 0; i < spec->buffer_count; i++) {
        problem->buffers[i].spec = &spec->buffers[i];
        if (create_buffer(problem, &problem->buffers[i], failure) < 0) {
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
        problem->backend->release(&problem->buffers[i].memory);
        problem->backend->release(&problem->buffers[i].pristine);
        free(problem->buffers[i].samples);
    }
    free(problem);
}

static int prepare_scratch(struct problem *problem, const struct variant *variant, bool always_zero,
                           struct failure *failure)
{
    for (size_t i = 0; i < problem->buffer_count; i++) {
        struct device_buffer *buffer = &problem->buffers[i];
        int is_new;

        if (buffer->spec->direction != DIRECTION_SCRATCH || variant->job->library)
            continue;
        is_new = allocate(problem->backend, buffer, variant, failure);
        if (is_new < 0 || ((is_new || always_zero) &&
                           fill(problem->backend, buffer, &buffer->memory, failure) < 0))
            return -1;
    }
    return 0;
}

int problem_adapt(struct problem *problem, const struct variant *variant, struct failure *failure)
{
    return prepare_scratch(problem, variant, false, failure);
}

int problem_reset(struct problem *problem, const struct variant *variant, struct failure *failure)
{
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const struct device_buffer *buffer = &problem->buffers[i];

        if (is_output(buffer) &&
            problem->backend->copy(&buffer->memory, &buffer->pristine, failure) < 0)
            return -1;
    }
    return prepare_scratch(problem, variant, true, failure);
}

static int check_guard(const struct problem *problem, const struct device_buffer *buffer,
                       bool after, struct failure *failure)
{
    const struct memory *memory = &buffer->memory;
    unsigned char zone[GUARD_BYTES];

    if (problem->backend->read(memory, after ? memory->guard + memory->bytes : 0, zone,
                               sizeof(zone), failure) < 0)
        return -1;
    if (zone[0] == guard_byte(buffer) && memcmp(zone, zone + 1, sizeof(zone) - 1) == 0)
        return 0;
    failure->damaged = true;
    return failure_set(failure, VERDICT_WRONG, "the kernel wrote %s of %s",
                       after ? "past the end" : "before the start", buffer->spec->name);
}

/* At the timed shape, which is gigabytes, only the start. */
static int check_input(const struct problem *problem, const struct device_buffer *buffer,
                       struct failure *failure)
{
    _Alignas(16) unsigned char found[GUARD_BYTES], given[GUARD_BYTES];
    const struct memory *memory = &buffer->memory;
    const size_t size = precision_bytes(buffer->input.type);
    const size_t end = problem->thorough ? memory->bytes : MIN(memory->bytes, sizeof(found));

    for (size_t at = 0; at < end; at += sizeof(found)) {
        const size_t bytes = MIN(end - at, sizeof(found));

        if (problem->backend->read(memory, memory->guard + at, found, bytes, failure) < 0)
            return -1;
        input_generate(&buffer->input, at / size, bytes / size, given);
        if (memcmp(found, given, bytes) != 0) {
            failure->damaged = true;
            return failure_set(failure, VERDICT_WRONG, "the kernel wrote to its input %s",
                               buffer->spec->name);
        }
    }
    return 0;
}

int problem_check_bounds(const struct problem *problem, struct failure *failure)
{
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const struct device_buffer *buffer = &problem->buffers[i];

        if (buffer->memory.guard && (check_guard(problem, buffer, true, failure) < 0 ||
                                     check_guard(problem, buffer, false, failure) < 0))
            return -1;
        if (buffer->spec->direction == DIRECTION_IN && check_input(problem, buffer, failure) < 0)
            return -1;
    }
    return 0;
}

int problem_read_samples(const struct problem *problem, const struct device_buffer *buffer,
                         void **elements, struct failure *failure)
{
    const size_t size = precision_bytes(buffer->input.type), count = buffer->sample_count;
    const size_t length = count == buffer->input.count ? count : WINDOW_LENGTH;
    char *bytes = memory_new(count, size);

    for (size_t i = 0; i < count; i += length) {
        const size_t offset = buffer->memory.guard + buffer->samples[i].index * size;

        if (problem->backend->read(&buffer->memory, offset, bytes + i * size, length * size,
                                   failure) < 0) {
            free(bytes);
            return -1;
        }
    }
    *elements = bytes;
    return 0;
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
