/* Anyone who can open a file or a folder can lock it. So the lock is on a file that only the
 * folder's writers can open, and that exists only while it is held. */
#include "tables/transfer/folder_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tables/base/memory.h"
#include "tables/base/paths.h"

enum {
    WAIT_MS = 60 * 1000,
    RETRY_MS = 20,
};

/* Returns false if it is worth trying again. */
static bool try_lock(struct folder_lock *lock, mode_t mode)
{
    struct stat held, named;

    lock->fd = open(lock->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IWUSR);
    if (lock->fd < 0)
        return true;
    fchmod(lock->fd, mode);
    /* Some network file systems refuse locks. The last holder may have just removed this file. */
    if ((flock(lock->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
        fstat(lock->fd, &held) == 0 && stat(lock->path, &named) == 0 && held.st_ino == named.st_ino)
        return true;
    close(lock->fd);
    return false;
}

int folder_lock_take(struct folder_lock *lock, const char *folder, struct fault *fault)
{
    struct stat status;

    if (!paths_make_directory(folder) || stat(folder, &status) < 0)
        return fault_set(fault, FAULT_BAD_FILE, "cannot write to %s: %m", folder);
    lock->path = memory_printf("%s/.import.lock", folder);
    for (int waited = 0; waited < WAIT_MS; waited += RETRY_MS) {
        if (try_lock(lock, S_IWUSR | (status.st_mode & (S_IWGRP | S_IWOTH))))
            return 0;
        usleep(RETRY_MS * 1000);
    }
    fault_describe(fault, FAULT_BUSY, "another import has held %s for over a minute", lock->path);
    free(lock->path);
    return -1;
}

void folder_lock_release(struct folder_lock *lock)
{
    if (lock->fd >= 0) {
        unlink(lock->path);
        close(lock->fd);
    }
    free(lock->path);
}
