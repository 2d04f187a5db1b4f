#include "daemon/rpc/rpc.h"

#include <stdlib.h>
#include <sys/param.h>

#include "proto/json.h"
#include "tables/base/memory.h"

enum {
    /* Progress is dropped for a client that is this far behind. Its result still comes. */
    MAX_UNSENT_FOR_PROGRESS = 256 * 1024,
    ENVELOPE_BYTES = 64, /* of a reply, around its lists */

    /* The socket may take a smaller result at once, and then nothing is billed for it. */
    LARGE_RESULT_BYTES = 1024 * 1024,
};

int rpc_reply(struct rpc *rpc, json_t *result)
{
    message_begin_result(&rpc->peer->output, rpc->id);
    pack_json(&rpc->peer->output, result);
    json_decref(result);
    return 0;
}

/* A reply's buffer is billed, and grows by doubling. */
size_t rpc_largest_result(const struct rpc *rpc)
{
    const size_t share = user_share(rpc->user, RESOURCE_BYTES);
    size_t bytes = ENVELOPE_BYTES;

    while (rpc->user->held[RESOURCE_BYTES] + 2 * bytes <= share)
        bytes *= 2;
    return bytes - ENVELOPE_BYTES;
}

struct rpc *rpc_defer(struct rpc *rpc, struct fault *fault)
{
    return rpc_defer_as(rpc, RESOURCE_CALLS, fault);
}

struct rpc *rpc_defer_as(struct rpc *rpc, enum resource resource, struct fault *fault)
{
    struct rpc *kept;

    if (rpc->server->is_stopping) {
        fault_describe(fault, FAULT_BUSY, "the daemon is stopping");
        return NULL;
    }
    if (!user_charge(rpc->user, resource, 1)) {
        fault_describe(fault, FAULT_BUSY, "this user has too many jobs and requests waiting");
        return NULL;
    }
    kept = memory_new(1, sizeof(*kept));
    *kept = *rpc;
    kept->arguments = NULL;
    kept->billed_as = resource;
    LIST_INSERT_HEAD(&rpc->peer->rpcs, kept, link);
    return kept;
}

void rpc_notify(struct rpc *rpc, const char *name, json_t *details)
{
    if (!rpc->peer || !rpc->wants_progress || rpc->peer->output.size > MAX_UNSENT_FOR_PROGRESS)
        return;
    message_begin_notification(&rpc->peer->output, name);
    pack_json(&rpc->peer->output, details);
    peer_wake(rpc->peer);
}

static void release(struct rpc *rpc)
{
    if (rpc->peer) {
        LIST_REMOVE(rpc, link);
        peer_wake(rpc->peer);
    }
    user_refund(rpc->user, rpc->billed_as, 1);
    free(rpc);
}

void rpc_finish(struct rpc *rpc, json_t *result)
{
    if (rpc->peer)
        rpc_reply(rpc, json_incref(result));
    release(rpc);
}

void rpc_finish_packed(struct rpc *rpc, const struct buffer *result)
{
    const size_t largest = MAX(rpc_largest_result(rpc), (size_t)LARGE_RESULT_BYTES);
    struct fault fault;

    if (result->size > largest) {
        fault_describe(&fault, FAULT_BUSY,
                       "the answer is over %zu MiB, the most that can be sent now", largest >> 20);
        rpc_fail(rpc, &fault);
        return;
    }
    if (rpc->peer) {
        message_begin_result(&rpc->peer->output, rpc->id);
        buffer_append(&rpc->peer->output, result->data, result->size);
    }
    release(rpc);
}

void rpc_fail(struct rpc *rpc, const struct fault *fault)
{
    rpc->server->stats.errors++;
    if (rpc->peer)
        message_pack_error(&rpc->peer->output, rpc->id, fault_code_name(fault->code),
                           fault->message);
    release(rpc);
}

void rpc_abandon_all(struct peer *peer)
{
    while (!LIST_EMPTY(&peer->rpcs)) {
        struct rpc *rpc = LIST_FIRST(&peer->rpcs);

        LIST_REMOVE(rpc, link);
        rpc->peer = NULL;
        if (rpc->on_abandoned)
            rpc->on_abandoned(rpc->context);
    }
}
