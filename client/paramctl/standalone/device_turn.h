/* A daemon runs one search at a time on a device. This does the same for private daemons. */
#pragma once

#include "client/paramctl/command.h"

/* Waits for the invocation's device. Returns a descriptor that holds it until it is closed, or -1
 * if there is nothing to hold: the job then says what is wrong with the device. */
int device_turn_take(struct invocation *invocation);
