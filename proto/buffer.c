#include "proto/buffer.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 512,
};

bool buffer_grow(struct buffer *buffer, size_t more)
{
    size_t capacity = buffer->capacity ?: FIRST_CAPACITY;
    char *data;

    while (capacity - buffer->size < more)
        capacity *= 2;
    if (capacity == buffer->capacity)
        return true;
    data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    if (size == buffer->size) {
        buffer_free(buffer);
    } else if (size > 0) {
        buffer->size -= size;
        memmove(buffer->data, buffer->data + size, buffer->size);
    }
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){ 0 };
}
