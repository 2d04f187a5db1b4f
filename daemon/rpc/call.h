/* A request that is being served, and the ways to answer it. */
#pragma once

#include <jansson.h>

#include "daemon/rpc/peer.h"
#include "daemon/rpc/reply_cache.h"
#include "proto/arguments.h"
#include "tables/base/fault.h"

struct call {
    struct daemon *daemon; /* for the method; opaque to the layers below it */
    struct server *server;
    struct peer *peer; /* NULL once the client has gone */
    struct user *user;
    uint32_t id;
    bool wants_progress, only_reads;
    const struct arguments *arguments; /* only while the method runs */
    struct frame_bytes question;       /* likewise; empty if the id was written in an unusual way */

    LIST_ENTRY(call) link;
    enum resource billed_as;
    void (*on_abandoned)(void *context); /* optional */
    void *context;
};

/* Answers from inside a method. Takes `result`. Returns 0, for the method to return. */
int call_reply(struct call *call, json_t *result);

/* The size of the largest result that the user's share has room for now. */
size_t call_largest_result(const struct call *call);

/* For a method that answers later: a copy that lasts until call_finish. NULL, with FAULT_BUSY,
 * if the user has too many already. */
struct call *call_defer(struct call *call, struct fault *fault);
struct call *call_defer_as(struct call *call, enum resource resource, struct fault *fault);

/* The rest take a deferred call. */
void call_notify(struct call *call, const char *name, json_t *details);

/* Each sends its answer, if the client is still there, and frees the call. A packed result
 * that is too large to send becomes FAULT_BUSY. */
void call_finish(struct call *call, json_t *result);
void call_finish_packed(struct call *call, const struct buffer *result);
void call_fail(struct call *call, const struct fault *fault);

/* The client has gone. Each call's owner must still finish it. */
void calls_abandon(struct peer *peer);
