#include "kernels/run/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tables/base/random.h"

enum {
    GUARD_BYTES = 16 * 1024,
    CHUNK_BYTES = 4 * 1024 * 1024,
    WINDOW_COUNT = 32,

    /* In every floating-point type: a huge number, which spoils any result that reads it; and a
     * small one, which any stray addition changes. */
    INPUT_GUARD = 0x7f,
    OUTPUT_GUARD = 0x3c,
};

static bool is_read_only(const struct device_buffer *buffer)
{
    return buffer->spec->direction == DIRECTION_IN;
}

static int guard_byte(const struct device_buffer *buffer)
{
    return is_read_only(buffer) ? INPUT_GUARD : OUTPUT_GUARD;
}

int device_buffer_allocate(struct device_buffer *buffer, size_t count, bool has_guards,
                           struct failure *failure)
{
    const struct backend *backend = buffer->backend;

    device_buffer_release(buffer);
    buffer->memory = buffer->pristine = (struct memory){
        .bytes = count * precision_bytes(buffer->input.type),
        .guard = has_guards ? GUARD_BYTES : 0,
    };
    if (backend->allocate(&buffer->memory, failure) < 0 ||
        (!is_read_only(buffer) && backend->allocate(&buffer->pristine, failure) < 0))
        return -1;
    buffer->input.count = count;
    device_buffer_choose_all(buffer);
    return 0;
}

void device_buffer_release(struct device_buffer *buffer)
{
    buffer->backend->release(&buffer->memory);
    buffer->backend->release(&buffer->pristine);
    free(buffer->input.elements);
    buffer->input.elements = NULL;
    buffer->input.count = 0;
}

static int write_guards(const struct device_buffer *buffer, const struct memory *memory,
                        struct failure *failure)
{
    unsigned char zone[GUARD_BYTES];

    if (!memory->guard)
        return 0;
    memset(zone, guard_byte(buffer), sizeof(zone));
    if (buffer->backend->write(memory, 0, zone, sizeof(zone), failure) < 0)
        return -1;
    return buffer->backend->write(memory, memory->guard + memory->bytes, zone, sizeof(zone),
                                  failure);
}

int device_buffer_fill(struct device_buffer *buffer, struct failure *failure)
{
    const enum direction direction = buffer->spec->direction;
    const struct memory *memory = is_read_only(buffer) ? &buffer->memory : &buffer->pristine;
    const size_t size = precision_bytes(buffer->input.type);
    const size_t room = MIN(memory->bytes, CHUNK_BYTES);
    AUTO_FREE void *chunk = memory_new(room, 1);
    int r = write_guards(buffer, memory, failure);

    if (direction == DIRECTION_OUT)
        element_mark_unwritten(buffer->input.type, chunk, room / size);
    for (size_t done = 0; done < memory->bytes && r == 0; done += room) {
        const size_t bytes = MIN(memory->bytes - done, room);

        if (run_spec_buffer_is_input(buffer->spec))
            input_generate(&buffer->input, done / size, bytes / size, chunk);
        r = buffer->backend->write(memory, memory->guard + done, chunk, bytes, failure);
    }
    return r;
}

int device_buffer_keep_as_input(struct device_buffer *buffer, struct failure *failure)
{
    const struct memory *memory = &buffer->memory;

    buffer->input.elements = buffer->input.elements ?: malloc(memory->bytes);
    if (!buffer->input.elements)
        return fault_set(&failure->fault, FAULT_BUSY,
                         "the host is short of memory for the %zu MiB of %s", memory->bytes >> 20,
                         buffer->spec->name);
    if (buffer->backend->read(memory, memory->guard, buffer->input.elements, memory->bytes,
                              failure) < 0)
        return -1;
    return device_buffer_fill(buffer, failure);
}

int device_buffer_restore(const struct device_buffer *buffer, struct failure *failure)
{
    return buffer->backend->copy(&buffer->memory, &buffer->pristine, failure);
}

void device_buffer_choose_all(struct device_buffer *buffer)
{
    buffer->window_count = 1;
    buffer->window_length = buffer->input.count;
}

void device_buffer_choose_windows(struct device_buffer *buffer, size_t length)
{
    if (buffer->input.count <= WINDOW_COUNT * length) {
        device_buffer_choose_all(buffer);
        return;
    }
    buffer->window_count = WINDOW_COUNT;
    buffer->window_length = length;
}

/* The steps are uneven, so as not to follow a tiling. */
static size_t window_start(const struct device_buffer *buffer, size_t window)
{
    const size_t count = buffer->input.count, step = count / buffer->window_count;

    if (window == 0)
        return 0;
    if (window == buffer->window_count - 1)
        return count - buffer->window_length;
    return window * step + random_at(count, window) % (step - buffer->window_length + 1);
}

size_t device_buffer_index_at(const struct device_buffer *buffer, size_t position)
{
    return window_start(buffer, position / buffer->window_length) +
           position % buffer->window_length;
}

int device_buffer_visit(const struct device_buffer *buffer, piece_visitor *visit, void *context,
                        struct failure *failure)
{
    const size_t size = precision_bytes(buffer->input.type);
    const size_t room = MIN(buffer->window_length, CHUNK_BYTES / size);
    AUTO_FREE void *elements = memory_new(room, size);
    struct piece piece = { .elements = elements };
    int r = 0;

    for (; piece.position < device_buffer_checked_count(buffer) && r == 0;
         piece.position += piece.count) {
        piece.index = device_buffer_index_at(buffer, piece.position);
        piece.count = MIN(buffer->window_length - piece.position % buffer->window_length, room);
        r = buffer->backend->read(&buffer->memory, buffer->memory.guard + piece.index * size,
                                  elements, piece.count * size, failure);
        if (r == 0)
            visit(context, &piece);
    }
    return r;
}

bool device_buffer_holds_input(const struct device_buffer *buffer, const struct piece *piece)
{
    const size_t size = precision_bytes(buffer->input.type);
    AUTO_FREE void *given = memory_new(piece->count, size);

    input_generate(&buffer->input, piece->index, piece->count, given);
    return memcmp(piece->elements, given, piece->count * size) == 0;
}

static int check_guard(const struct device_buffer *buffer, bool after, struct failure *failure)
{
    const struct memory *memory = &buffer->memory;
    unsigned char zone[GUARD_BYTES];

    if (buffer->backend->read(memory, after ? memory->guard + memory->bytes : 0, zone, sizeof(zone),
                              failure) < 0)
        return -1;
    if (zone[0] == guard_byte(buffer) && memcmp(zone, zone + 1, sizeof(zone) - 1) == 0)
        return 0;
    failure->damaged = true;
    return failure_set(failure, VERDICT_WRONG, "the kernel wrote %s of %s",
                       after ? "past the end" : "before the start", buffer->spec->name);
}

struct input_check {
    const struct device_buffer *buffer;
    bool has_changed;
};

static void compare_with_input(void *context, const struct piece *piece)
{
    struct input_check *check = context;

    check->has_changed |= !device_buffer_holds_input(check->buffer, piece);
}

static int check_input(const struct device_buffer *buffer, struct failure *failure)
{
    struct input_check check = { .buffer = buffer };

    if (device_buffer_visit(buffer, compare_with_input, &check, failure) < 0)
        return -1;
    if (!check.has_changed)
        return 0;
    failure->damaged = true;
    return failure_set(failure, VERDICT_WRONG,
                       "the kernel wrote to its input %s; if it is meant to, make that \"inout\"",
                       buffer->spec->name);
}

int device_buffer_check_bounds(const struct device_buffer *buffer, struct failure *failure)
{
    if (buffer->memory.guard &&
        (check_guard(buffer, true, failure) < 0 || check_guard(buffer, false, failure) < 0))
        return -1;
    return is_read_only(buffer) ? check_input(buffer, failure) : 0;
}
