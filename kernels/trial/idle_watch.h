/* Keeps a search to the time when nobody else wants its device. */
#pragma once

#include "proto/worker_device.h"

/* Fails unless the device is known to be idle. From then on a process watches it, and ends this one
 * with WORKER_GIVE_WAY_SIGNAL as soon as a stranger computes there. */
int idle_watch_start(const struct device_facts *device, struct fault *fault);

/* For a child of that process, before it opens the device. It does nothing unless a watch was
 * started. */
void idle_watch_enlist(void);
