/* What all connections share. */
#pragma once

#include <uv.h>

#include "daemon/rpc/fairness.h"
#include "daemon/rpc/generation.h"
#include "daemon/rpc/reply_cache.h"
#include "daemon/rpc/stats.h"
#include "daemon/rpc/user.h"
#include "proto/message.h"

struct daemon;
struct peer;

enum dispatched {
    DISPATCHED_REPEAT, /* answered from the reply cache */
    DISPATCHED_ANEW,
    DISPATCHED_LATER, /* offer it again when the probe has ended, or the peer is resumed */
};

struct server {
    uv_loop_t *loop;
    struct users users;
    LIST_HEAD(, peer) peers;
    struct fairness fairness;

    struct reply_cache replies; /* of the snapshot that is being served */
    struct generation generation;
    struct stats stats;
    msgpack_zone zone; /* reused by each request */

    bool may_park; /* a probe is running, and requests that need its result can wait for it */
    bool is_stopping;

    /* How a connection reaches the layers above it. */
    enum dispatched (*dispatch)(struct peer *peer, const char *frame, size_t size);
    void (*abandon_rpcs)(struct peer *peer);
    struct daemon *daemon; /* opaque here; each request carries it to its method */
};
