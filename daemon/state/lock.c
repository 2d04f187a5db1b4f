/* Some network file systems keep each node's locks to itself. So the file also names its holder's
 * host, and the holder keeps touching it. */
#include "daemon/state/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "tables/base/host.h"
#include "tables/base/memory.h"

enum {
    LEASE_SECONDS = 60,
    HOLDER_BYTES = 128,
};

/* `holder` is "PID on HOST". */
static bool is_live_elsewhere(int fd, const char *holder, const char *own_host)
{
    const char *host = strstr(holder, " on ");
    struct stat status;

    return host && strcmp(host + strlen(" on "), own_host) != 0 && fstat(fd, &status) == 0 &&
           time(NULL) - status.st_mtime < LEASE_SECONDS;
}

static int acquire(int fd, const char *directory, struct fault *fault)
{
    const bool is_held = flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    char holder[HOLDER_BYTES] = "", text[HOST_BOOT_BYTES];
    const char *boot = host_boot(text);
    bool shares_our_locks;
    struct utsname host;

    uname(&host);
    /* A container has a host name of its own, but it shares this kernel's locks. */
    shares_our_locks = pread(fd, holder, sizeof(holder) - 1, 0) > 0 && boot && strstr(holder, boot);
    holder[strcspn(holder, "\n")] = '\0';
    if (is_held || (!shares_our_locks && is_live_elsewhere(fd, holder, host.nodename)))
        return fault_set(fault, FAULT_BUSY,
                         "another paramd (process %s) is already running with the state directory "
                         "%s; give each daemon its own, as in --state %s/$HOSTNAME",
                         *holder ? holder : "unknown", directory, directory);
    if (ftruncate(fd, 0) == 0)
        dprintf(fd, "%d on %s\n%s\n", getpid(), host.nodename, boot ?: "");
    fdatasync(fd);
    return 0;
}

int lock_take(struct state_lock *lock, const char *directory, struct fault *fault)
{
    AUTO_FREE char *path = memory_printf("%s/state.lock", directory);
    struct stat held, named;
    int r = 0;

    /* The directory may have been deleted or replaced since the lock was taken. */
    if (lock->fd < 0 || fstat(lock->fd, &held) < 0 || stat(path, &named) < 0 ||
        held.st_ino != named.st_ino || held.st_dev != named.st_dev) {
        lock_release(lock);
        lock->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        r = lock->fd < 0 ? 0 : acquire(lock->fd, directory, fault);
    }
    if (r < 0) {
        close(lock->fd);
        lock->fd = -1;
    }
    return r;
}

void lock_renew(const struct state_lock *lock)
{
    if (lock->fd >= 0)
        futimens(lock->fd, NULL);
}

/* Dating the file back ends the lease at once. */
void lock_release(struct state_lock *lock)
{
    if (lock->fd < 0)
        return;
    futimens(lock->fd, (struct timespec[2]){ 0 });
    close(lock->fd);
    lock->fd = -1;
}
