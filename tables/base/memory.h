/* Allocation for the programs. Their inputs are bounded, so running out of memory is fatal.
 * libparamd, a guest in other programs, does not use this. */
#pragma once

#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Calls `release` with a local's address when it goes out of scope, like json_auto_t. */
#define AUTO(release) __attribute__((cleanup(release)))

/* The same for a pointer that is to be freed. */
#define AUTO_FREE AUTO(memory_free_at)

static inline void memory_free_at(void *pointer)
{
    free(*(void **)pointer);
}

/* Returns `allocated`, or ends the process if it is NULL. */
__attribute__((returns_nonnull)) void *memory_check(void *allocated);

/* Zeroed. */
__attribute__((returns_nonnull)) void *memory_new(size_t count, size_t size);

/* Makes room for one more item in an array that started as NULL and only grew through here. */
__attribute__((returns_nonnull)) void *memory_grow(void *items, size_t count, size_t size);

__attribute__((returns_nonnull, format(printf, 1, 2))) char *memory_printf(const char *format, ...);

/* Holds things that die together. A zeroed arena is empty. */
struct arena {
    struct arena_block *newest;
};

/* Zeroed. */
__attribute__((returns_nonnull)) void *arena_new(struct arena *arena, size_t count, size_t size);
__attribute__((returns_nonnull)) void *arena_copy(struct arena *arena, const void *items,
                                                  size_t count, size_t size);

/* NULL stays NULL. */
const char *arena_string(struct arena *arena, const char *text);
void arena_free(struct arena *arena);
