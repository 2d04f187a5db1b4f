/* The kernel cache's threads. Each user has a lane, whose tasks run one at a time and beside those
 * of the other lanes. So a large entry holds up neither the loop, the disk thread, nor anyone else.
 */
#pragma once

#include "daemon/cache/cache.h"
#include "daemon/rpc/rpc.h"

struct cache_task {
    STAILQ_ENTRY(cache_task) link;

    /* Runs off the loop. Returns -1 after setting the fault. */
    int (*work)(struct cache *cache, struct cache_task *task);

    /* Optional. Runs on the loop afterwards, and may take the `rpc` to answer it later. */
    void (*done)(struct cache_task *task);
    void *context;

    struct entry_id id;
    double seconds;
    int draft; /* or -1; closed with the task */

    struct rpc *rpc; /* optional; it gets `result` and `passed`, or the fault */
    json_t *result;
    int passed; /* or -1 */
    int status;
    struct fault fault;
};

struct lanes {
    struct cache cache;
    uv_loop_t *loop;
    LIST_HEAD(, lane) busy;
};

/* Also has the folder scanned. The loop runs until all tasks have ended. */
void lanes_start(struct lanes *lanes, uv_loop_t *loop, const char *folder, uint64_t limit);

/* Runs a copy of `task`. Its `rpc` must be a deferred one. Without one, it runs in the lane of its
 * owner. */
void lanes_submit(struct lanes *lanes, struct cache_task task);
