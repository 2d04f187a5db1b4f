/* One of a kernel's arrays on the device, with its guard zones. */
#pragma once

#include "kernels/backend/backend.h"
#include "kernels/run/element.h"

struct device_buffer {
    const struct backend *backend;
    const struct run_spec_buffer *spec;
    struct input input; /* its type and count hold for every direction */
    struct memory memory;
    struct memory pristine;             /* what it is restored from, unless it is only read */
    size_t window_count, window_length; /* the parts that are checked */
};

/* Some consecutive elements of those that are checked. */
struct piece {
    size_t index;    /* of the first, in the buffer */
    size_t position; /* of the first, among those that are checked */
    size_t count;
    const void *elements;
};

typedef void piece_visitor(void *context, const struct piece *piece);

static inline bool device_buffer_is_output(const struct device_buffer *buffer)
{
    return run_spec_buffer_is_output(buffer->spec);
}

static inline size_t device_buffer_checked_count(const struct device_buffer *buffer)
{
    return buffer->window_count * buffer->window_length;
}

/* Replaces its memory. All of the elements are to be checked. */
int device_buffer_allocate(struct device_buffer *buffer, size_t count, bool has_guards,
                           struct failure *failure);
void device_buffer_release(struct device_buffer *buffer);

/* Makes what a run starts with: the input, marks that show an unwritten output, or zeros for
 * scratch. Unless the buffer is only read, that takes effect when it is restored. */
int device_buffer_fill(struct device_buffer *buffer, struct failure *failure);

/* What the device now holds becomes the input. */
int device_buffer_keep_as_input(struct device_buffer *buffer, struct failure *failure);

/* A copy on the device, which later commands wait for. */
int device_buffer_restore(const struct device_buffer *buffer, struct failure *failure);

/* Checks windows of `length` elements from one end to the other, or all if there are few. */
void device_buffer_choose_windows(struct device_buffer *buffer, size_t length);
void device_buffer_choose_all(struct device_buffer *buffer);
size_t device_buffer_index_at(const struct device_buffer *buffer, size_t position);

/* Reads the checked elements from the device, in order. */
int device_buffer_visit(const struct device_buffer *buffer, piece_visitor *visit, void *context,
                        struct failure *failure);

/* Whether a piece still holds the buffer's input. */
bool device_buffer_holds_input(const struct device_buffer *buffer, const struct piece *piece);

/* VERDICT_WRONG if a kernel wrote to a guard zone, or to a buffer that it may only read. */
int device_buffer_check_bounds(const struct device_buffer *buffer, struct failure *failure);
