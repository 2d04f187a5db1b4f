#include "daemon/cache/lanes.h"

#include <errno.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/unused.h"
#include "tables/base/memory.h"

/* It lasts while it has tasks. */
struct lane {
    LIST_ENTRY(lane) link;
    struct lanes *all;
    char user[ENTRY_OWNER_BYTES];
    STAILQ_HEAD(, cache_task) waiting;
    struct cache_task *running;
    pthread_t thread;
    uv_async_t done;
};

static void *run(void *context)
{
    struct lane *lane = context;

    lane->running->status = lane->running->work(&lane->all->cache, lane->running);
    uv_async_send(&lane->done);
    return NULL;
}

static void finish(struct cache_task *task)
{
    struct rpc *rpc;

    if (task->done)
        task->done(task);
    rpc = task->rpc;
    if (task->draft >= 0)
        close(task->draft);
    if (task->passed >= 0 && !rpc->peer)
        close(task->passed);
    else if (task->passed >= 0)
        task->status = passing_offer(&rpc->peer->passing, task->passed, &task->fault);

    if (task->status < 0)
        log_limited("kernel cache: %s", task->fault.message);
    if (rpc && task->status < 0)
        rpc_fail(rpc, &task->fault);
    else if (rpc)
        rpc_finish(rpc, task->result);
    json_decref(task->result);
    free(task);
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

static void start_next(struct lane *lane)
{
    while ((lane->running = STAILQ_FIRST(&lane->waiting))) {
        struct cache_task *task = lane->running;

        STAILQ_REMOVE_HEAD(&lane->waiting, link);
        errno = pthread_create(&lane->thread, NULL, run, lane);
        if (errno == 0)
            return;
        task->status = fault_set(&task->fault, FAULT_BUSY, "cannot start a thread: %m");
        finish(task);
    }
    LIST_REMOVE(lane, link);
    uv_close((uv_handle_t *)&lane->done, on_closed);
}

static void on_done(uv_async_t *done)
{
    struct lane *lane = done->data;

    pthread_join(lane->thread, NULL);
    finish(lane->running);
    start_next(lane);
}

static struct lane *open_lane(struct lanes *lanes, const char *user)
{
    struct lane *lane;

    LIST_FOREACH(lane, &lanes->busy, link)
        if (strcmp(lane->user, user) == 0)
            return lane;
    lane = memory_new(1, sizeof(*lane));
    *lane = (struct lane){ .all = lanes, .done.data = lane };
    snprintf(lane->user, sizeof(lane->user), "%s", user);
    STAILQ_INIT(&lane->waiting);
    uv_async_init(lanes->loop, &lane->done, on_done);
    LIST_INSERT_HEAD(&lanes->busy, lane, link);
    return lane;
}

void lanes_submit(struct lanes *lanes, struct cache_task task)
{
    struct lane *lane = open_lane(lanes, task.rpc ? task.rpc->user->name : task.id.owner);
    struct cache_task *kept = memory_new(1, sizeof(*kept));

    *kept = task;
    kept->passed = -1;
    STAILQ_INSERT_TAIL(&lane->waiting, kept, link);
    if (!lane->running)
        start_next(lane);
}

static int scan(struct cache *cache, UNUSED struct cache_task *task)
{
    cache_scan(cache);
    return 0;
}

void lanes_start(struct lanes *lanes, uv_loop_t *loop, const char *folder, uint64_t limit)
{
    *lanes = (struct lanes){ .cache.folder = folder, .loop = loop };
    ledger_init(&lanes->cache.ledger, limit);
    lanes_submit(lanes, (struct cache_task){ .work = scan, .draft = -1 });
}
