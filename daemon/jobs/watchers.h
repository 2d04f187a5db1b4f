/* The requests that wait for one job's events and answer. */
#pragma once

#include <sys/queue.h>

#include "daemon/rpc/rpc.h"

/* A zeroed list is empty. */
struct watchers {
    LIST_HEAD(, watcher) list;
};

/* Takes a deferred request. If its client leaves, the watcher goes, and then `on_left` runs if it
 * is not NULL. */
void watchers_add(struct watchers *watchers, struct rpc *rpc, void (*on_left)(void *context),
                  void *context);

/* `fields` may be NULL. */
void watchers_notify(struct watchers *watchers, int64_t job, const char *name, json_t *fields);
void watchers_notify_one(struct rpc *rpc, int64_t job, const char *name, json_t *fields);

/* Gives each the packed result, or if that is NULL the fault. Leaves the list empty. */
void watchers_answer(struct watchers *watchers, const struct buffer *result,
                     const struct fault *fault);
