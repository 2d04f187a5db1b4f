#include "tables/base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    FIRST_BLOCK_BYTES = 1024,
    LARGEST_BLOCK_BYTES = 64 * 1024,
};

struct arena_block {
    struct arena_block *older;
    size_t used, capacity;
    alignas(int64_t) char bytes[];
};

void *memory_check(void *allocated)
{
    if (!allocated) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *memory_new(size_t count, size_t size)
{
    return memory_check(calloc(count ? count : 1, size));
}

void *memory_grow(void *items, size_t count, size_t size)
{
    /* The capacity is implied: it doubles whenever the count reaches a power of two. */
    if (count & (count - 1))
        return items;
    return memory_check(reallocarray(items, count ? 2 * count : 1, size));
}

char *memory_printf(const char *format, ...)
{
    va_list args;
    char *text;

    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        text = NULL;
    va_end(args);
    return memory_check(text);
}

void *arena_new(struct arena *arena, size_t count, size_t size)
{
    const size_t bytes = roundup(count * size, alignof(int64_t));
    struct arena_block *block = arena->newest;

    if (!block || block->capacity - block->used < bytes) {
        size_t capacity = block ? MIN(2 * block->capacity, LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;

        capacity = MAX(capacity, bytes);
        block = memory_new(1, sizeof(*block) + capacity);
        block->capacity = capacity;
        block->older = arena->newest;
        arena->newest = block;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_new(arena, count, size);

    return count ? memcpy(copy, items, count * size) : copy;
}

const char *arena_string(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text) + 1, 1) : NULL;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;

        arena->newest = block->older;
        free(block);
    }
}
