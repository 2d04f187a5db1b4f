/* A lock between the programs that write a folder. Whoever can only read it cannot hold the lock.
 */
#pragma once

#include "tables/base/fault.h"

struct folder_lock {
    char *path;
    int fd; /* -1 where the folder cannot be locked; writing it is still worth a try */
};

/* Creates the folder. Waits for another holder for up to a minute. */
int folder_lock_take(struct folder_lock *lock, const char *folder, struct fault *fault);
void folder_lock_release(struct folder_lock *lock);
