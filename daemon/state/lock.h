/* Keeps a second daemon out of the state directory, also one on another node that shares it. */
#pragma once

#include "tables/base/fault.h"

struct state_lock {
    int fd; /* -1 if it is not held */
};

/* Fails only if another daemon has the directory. One that cannot be written needs no lock. */
int lock_take(struct state_lock *lock, const char *directory, struct fault *fault);

/* Call every few seconds. It tells other nodes that this daemon is still alive. */
void lock_renew(const struct state_lock *lock);
void lock_release(struct state_lock *lock);
