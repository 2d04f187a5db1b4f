/* Keeps the program's signal handlers out of the adapter's brief locks. A handler may call exit,
 * whose last report needs those locks. */
#pragma once

#include <pthread.h>

/* These nest. */
void signals_hold(void);
void signals_release(void);

static inline void lock_without_signals(pthread_mutex_t *lock)
{
    signals_hold();
    pthread_mutex_lock(lock);
}

static inline void unlock_with_signals(pthread_mutex_t *lock)
{
    pthread_mutex_unlock(lock);
    signals_release();
}
