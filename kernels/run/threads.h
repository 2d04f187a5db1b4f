/* Spreads the host's part of a check over the cores. */
#pragma once

#include <stddef.h>

enum {
    THREADS_MAX = 32,
};

/* How many are worth starting: one for each core that this process may use, up to THREADS_MAX. */
size_t threads_count(void);

/* Calls `work` on each of `count` items of `size` bytes at once, and waits for them all. */
void threads_run(void *(*work)(void *item), void *items, size_t count, size_t size);
