/* Growable bytes. Failure to grow is remembered, so a writer checks once at the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* A zeroed buffer is empty. */
struct buffer {
    char *data;
    size_t size, capacity;
    bool failed;
};

/* Makes room for `more` bytes after the end. */
bool buffer_grow(struct buffer *buffer, size_t more);

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0 || (buffer->capacity - buffer->size < size && !buffer_grow(buffer, size)))
        return;
    memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
}

/* Drops bytes from the front. An emptied buffer holds no memory, so idle connections cost none. */
void buffer_consume(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);
