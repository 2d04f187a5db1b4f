#pragma once

#include "client/paramctl/command.h"

/* If `*device` is a number, or NULL for the first, points it at the daemon's name for the device
 * that has this number in the caller's job or container. See client/lib/visible.h. */
int own_device_translate(struct invocation *invocation, const char **device, struct fault *fault);

/* The same for a lookup, which may name its device by --vendor, --type or --arch alone. */
int own_device_for_lookup(struct invocation *invocation, const char **device, struct fault *fault);
