/* What each kind of store does: it keeps bytes under names, and is trusted with nothing.
 * A name is OWNER/NAME. Any call may wait for long, and each thread has a store of its own.
 * Any user can see a fault, so none names the address. */
#pragma once

#include <stdint.h>

#include "proto/buffer.h"
#include "proto/fleet_url.h"

/* Before each owner, so that the store can hold other things too. The 1 is the format. */
#define STORE_PREFIX "paramd1-"

enum {
    STORE_MAX_VALUE_BYTES = 257 << 20,

    /* A value goes this long after its last use, or sooner if its name has a '~'. */
    STORE_LIFE_SECONDS = 30 * 24 * 3600,
    STORE_SHORT_LIFE_SECONDS = 600,
};

enum store_mode {
    STORE_REPLACE,
    STORE_IF_ABSENT,
};

struct store {
    const struct store_kind *kind;
    const struct fleet_url *url;
    const char *password; /* or NULL */
    uint64_t limit;       /* in bytes */
    struct redisContext *redis;
};

struct store_kind {
    /* Returns 1 if something has that name, whose bytes it appends if it can, and 0 if not. */
    int (*get)(struct store *store, const char *name, struct buffer *value, struct fault *fault);
    int (*put)(struct store *store, const char *name, const struct buffer *value,
               enum store_mode mode, struct fault *fault);

    /* Optional. Keeps the store within its limit, after a put has been answered. */
    void (*tidy)(const struct store *store);
};

extern const struct store_kind folder_store, redis_store;

static inline int store_life_of(const char *name)
{
    return strchr(name, '~') ? STORE_SHORT_LIFE_SECONDS : STORE_LIFE_SECONDS;
}
