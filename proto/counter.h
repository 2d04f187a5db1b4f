/* The page that the daemon shares, read-only, so that clients can cache answers. */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>

struct counter_page {
    /* Changes whenever any answer might. Never zero, and not repeated by a later daemon. */
    _Atomic uint64_t generation;

    /* A robust futex that the daemon holds. However it dies, the kernel clears its id here,
     * so a client learns of the death with no system call and the daemon needs no heartbeat. */
    _Atomic uint32_t owner;
};

/* Zero if the daemon has gone. */
static inline uint64_t counter_read(const struct counter_page *page)
{
    if (!(atomic_load_explicit(&page->owner, memory_order_relaxed) & FUTEX_TID_MASK))
        return 0;
    return atomic_load_explicit(&page->generation, memory_order_acquire);
}
