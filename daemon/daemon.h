/* The daemon's parts. All belong to the loop's thread, except where their headers say otherwise.
 * Only main and the methods see the whole: the layers below are given the parts that they need. */
#pragma once

#include "daemon/cache/lanes.h"
#include "daemon/fleet/fleet.h"
#include "daemon/jobs/claims.h"
#include "daemon/jobs/probe.h"
#include "daemon/jobs/queue.h"
#include "daemon/on_demand.h"
#include "daemon/rpc/listener.h"
#include "daemon/rpc/server.h"
#include "daemon/state/disk_thread.h"
#include "daemon/state/reload.h"
#include "daemon/state/upkeep.h"
#include "daemon/unused.h"
#include "tables/resolve/rank.h"

struct daemon {
    uv_loop_t loop;
    struct listeners listeners;
    struct server server;

    const struct snapshot *snapshot; /* what lookups read */
    struct ranking ranking;          /* reused by each request */
    struct disk_thread disk;
    struct reload reload;
    struct upkeep upkeep;
    struct lanes lanes;
    struct fleet fleet;

    struct launcher launcher;
    struct probe probe;
    struct jobs jobs;
    struct claims claims;
    struct on_demand on_demand;
    uint64_t keys_served, keys_tuned; /* of Triton kernels, for `status` */
};
