/* Device numbers as the calling process means them. A job or a container sees only some of the
 * node's GPUs, and numbers them from 0. The daemon sees them all. */
#pragma once

#include "proto/message.h"

enum {
    VISIBLE_SELECTOR_BYTES = 32,
};

/* Whether `device` is a number, or NULL or "" for the first device, and the environment may have
 * given it another meaning. */
bool visible_may_differ(const char *device);

/* Changes when the environment gives `device` another meaning. It makes no system call. */
uint64_t visible_hash(const char *device);

/* Writes the daemon's name for such a device. `listing` is the result of the method `devices`.
 * False if the process has no device of that number. */
bool visible_translate(const msgpack_object *listing, const char *device,
                       char selector[VISIBLE_SELECTOR_BYTES]);
