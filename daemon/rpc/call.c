#include "daemon/rpc/call.h"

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

int call_reply(struct call *call, json_t *result)
{
    message_begin_result(&call->peer->output, call->id);
    pack_json(&call->peer->output, result);
    json_decref(result);
    return 0;
}

/* A reply's buffer is billed, and grows by doubling. */
size_t call_largest_result(const struct call *call)
{
    const size_t share = user_share(call->user, RESOURCE_BYTES);
    size_t bytes = ENVELOPE_BYTES;

    while (call->user->held[RESOURCE_BYTES] + 2 * bytes <= share)
        bytes *= 2;
    return bytes - ENVELOPE_BYTES;
}

struct call *call_defer(struct call *call, struct fault *fault)
{
    return call_defer_as(call, RESOURCE_CALLS, fault);
}

struct call *call_defer_as(struct call *call, enum resource resource, struct fault *fault)
{
    struct call *kept;

    if (call->server->is_stopping) {
        fault_describe(fault, FAULT_BUSY, "the daemon is stopping");
        return NULL;
    }
    if (!user_charge(call->user, resource, 1)) {
        fault_describe(fault, FAULT_BUSY, "this user has too many jobs and requests waiting");
        return NULL;
    }
    kept = memory_new(1, sizeof(*kept));
    *kept = *call;
    kept->arguments = NULL;
    kept->billed_as = resource;
    LIST_INSERT_HEAD(&call->peer->calls, kept, link);
    return kept;
}

void call_notify(struct call *call, const char *name, json_t *details)
{
    if (!call->peer || !call->wants_progress || call->peer->output.size > MAX_UNSENT_FOR_PROGRESS)
        return;
    message_begin_notification(&call->peer->output, name);
    pack_json(&call->peer->output, details);
    peer_wake(call->peer);
}

static void release(struct call *call)
{
    if (call->peer) {
        LIST_REMOVE(call, link);
        peer_wake(call->peer);
    }
    user_refund(call->user, call->billed_as, 1);
    free(call);
}

void call_finish(struct call *call, json_t *result)
{
    if (call->peer)
        call_reply(call, json_incref(result));
    release(call);
}

void call_finish_packed(struct call *call, const struct buffer *result)
{
    const size_t largest = MAX(call_largest_result(call), (size_t)LARGE_RESULT_BYTES);
    struct fault fault;

    if (result->size > largest) {
        fault_describe(&fault, FAULT_BUSY,
                       "the answer is over %zu MiB, the most that can be sent now", largest >> 20);
        call_fail(call, &fault);
        return;
    }
    if (call->peer) {
        message_begin_result(&call->peer->output, call->id);
        buffer_append(&call->peer->output, result->data, result->size);
    }
    release(call);
}

void call_fail(struct call *call, const struct fault *fault)
{
    call->server->stats.errors++;
    if (call->peer)
        message_pack_error(&call->peer->output, call->id, fault_code_name(fault->code),
                           fault->message);
    release(call);
}

void calls_abandon(struct peer *peer)
{
    while (!LIST_EMPTY(&peer->calls)) {
        struct call *call = LIST_FIRST(&peer->calls);

        LIST_REMOVE(call, link);
        call->peer = NULL;
        if (call->on_abandoned)
            call->on_abandoned(call->context);
    }
}
