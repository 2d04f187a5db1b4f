/* The daemon's parts. All belong to the loop's thread, except where disk_thread.h says otherwise.
 */
#pragma once

#include "daemon/jobs/probe.h"
#include "daemon/jobs/queue.h"
#include "daemon/rpc/generation.h"
#include "daemon/rpc/listener.h"
#include "daemon/rpc/peer.h"
#include "daemon/rpc/stats.h"
#include "daemon/state/disk_thread.h"
#include "daemon/state/reload.h"
#include "tables/rank.h"

#define UNUSED __attribute__((unused))

struct daemon {
    uv_loop_t loop;
    struct listener listener;
    struct users users;
    struct peers peers;
    uv_idle_t fairness;

    const struct snapshot *snapshot; /* what lookups read */
    struct reply_cache replies;      /* of that snapshot */
    struct generation generation;
    struct disk_thread disk;
    struct reload reload;
    struct probe probe;
    struct jobs jobs;
    struct stats stats;

    /* Reused by each request. */
    msgpack_zone zone;
    struct ranking ranking;

    char *worker_path;
    bool is_stopping;
};
