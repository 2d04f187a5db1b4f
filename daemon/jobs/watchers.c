#include "daemon/jobs/watchers.h"

#include <stdlib.h>

#include "tables/base/memory.h"

struct watcher {
    LIST_ENTRY(watcher) link;
    struct rpc *rpc;
    void (*on_left)(void *context);
    void *context;
};

static void on_abandoned(void *context)
{
    struct watcher *watcher = context;

    LIST_REMOVE(watcher, link);
    rpc_finish(watcher->rpc, NULL);
    if (watcher->on_left)
        watcher->on_left(watcher->context);
    free(watcher);
}

void watchers_add(struct watchers *watchers, struct rpc *rpc, void (*on_left)(void *context),
                  void *context)
{
    struct watcher *watcher = memory_new(1, sizeof(*watcher));

    *watcher = (struct watcher){ .rpc = rpc, .on_left = on_left, .context = context };
    rpc->on_abandoned = on_abandoned;
    rpc->context = watcher;
    LIST_INSERT_HEAD(&watchers->list, watcher, link);
}

void watchers_notify_one(struct rpc *rpc, int64_t job, const char *name, json_t *fields)
{
    json_auto_t *details =
        json_pack("{sI sI ss}", "id", (json_int_t)rpc->id, "job", (json_int_t)job, "event", name);

    json_object_update_missing(details, fields);
    rpc_notify(rpc, "progress", details);
}

void watchers_notify(struct watchers *watchers, int64_t job, const char *name, json_t *fields)
{
    struct watcher *watcher;

    LIST_FOREACH(watcher, &watchers->list, link)
        watchers_notify_one(watcher->rpc, job, name, fields);
}

void watchers_answer(struct watchers *watchers, const struct buffer *result,
                     const struct fault *fault)
{
    for (struct watcher *watcher = LIST_FIRST(&watchers->list), *next; watcher; watcher = next) {
        next = LIST_NEXT(watcher, link);
        if (!result)
            rpc_fail(watcher->rpc, fault);
        else
            rpc_finish_packed(watcher->rpc, result);
        free(watcher);
    }
    LIST_INIT(&watchers->list);
}
