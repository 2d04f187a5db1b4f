/* A request that is being served, and the ways to answer it. */
#pragma once

#include <jansson.h>

#include "daemon/rpc/peer.h"
#include "daemon/rpc/reply_cache.h"
#include "proto/arguments.h"
#include "tables/base/fault.h"

struct rpc {
    struct daemon *daemon; /* for the method; opaque to the layers below it */
    struct server *server;
    struct peer *peer; /* NULL once the client has gone */
    struct user *user;
    uint32_t id;
    bool wants_progress, only_reads;
    const struct arguments *arguments; /* only while the method runs */
    struct frame_bytes question;       /* likewise; empty if the id was written in an unusual way */

    LIST_ENTRY(rpc) link;
    enum resource billed_as;
    void (*on_abandoned)(void *context); /* optional */
    void *context;
};

/* Answers from inside a method. Takes `result`. Returns 0, for the method to return. */
int rpc_reply(struct rpc *rpc, json_t *result);

/* The size of the largest result that the user's share has room for now. */
size_t rpc_largest_result(const struct rpc *rpc);

/* For a method that answers later: a copy that lasts until rpc_finish. NULL, with FAULT_BUSY,
 * if the user has too many already. */
struct rpc *rpc_defer(struct rpc *rpc, struct fault *fault);
struct rpc *rpc_defer_as(struct rpc *rpc, enum resource resource, struct fault *fault);

/* The rest take a deferred request. */
void rpc_notify(struct rpc *rpc, const char *name, json_t *details);

/* Each sends its answer, if the client is still there, and frees the request. A packed result
 * that is too large to send becomes FAULT_BUSY. */
void rpc_finish(struct rpc *rpc, json_t *result);
void rpc_finish_packed(struct rpc *rpc, const struct buffer *result);
void rpc_fail(struct rpc *rpc, const struct fault *fault);

/* The client has gone. Each request's owner must still finish it. */
void rpc_abandon_all(struct peer *peer);
