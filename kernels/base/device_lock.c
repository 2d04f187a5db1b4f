#include "kernels/base/device_lock.h"

#include <errno.h>
#include <unistd.h>

#include "kernels/base/event.h"

static void announce(bool waiting)
{
    event_send(WORKER_EVENT_WAITING, worker_waiting_encode(&(struct worker_waiting){ waiting }));
}

/* Not flock: the workers share one open file, and only these locks belong to a process. */
int device_lock(struct fault *fault)
{
    announce(true);
    if (TEMP_FAILURE_RETRY(lockf(WORKER_LOCK_FD, F_LOCK, 0)) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot lock the device: %m");
    announce(false);
    return 0;
}

void device_unlock(void)
{
    if (lockf(WORKER_LOCK_FD, F_ULOCK, 0) < 0)
        close(WORKER_LOCK_FD);
}
