/* Workers that share a device take turns to time on it. */
#pragma once

#include "tables/base/fault.h"

/* Waits for WORKER_LOCK_FD, and tells the daemon that it does. Exiting lets go of it too. */
int device_lock(struct fault *fault);
void device_unlock(void);
