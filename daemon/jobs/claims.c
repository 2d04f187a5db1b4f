#include "daemon/jobs/claims.h"

#include <stdlib.h>

#include "tables/base/memory.h"

struct waiter {
    TAILQ_ENTRY(waiter) link;
    struct claim *claim;
    struct call *call;
    claim_decide *decide;
    char *request; /* as JSON text, which is small enough to bill */
    uv_timer_t deadline;
};

struct claim {
    LIST_ENTRY(claim) link;
    struct user *user;
    map_key question;
    const struct peer *holder; /* NULL only while the waiters are being decided */
    TAILQ_HEAD(, waiter) waiters;
};

static struct claim *find(const struct claims *claims, const struct user *user, map_key question)
{
    struct claim *claim;

    LIST_FOREACH(claim, &claims->list, link)
        if (claim->user == user && claim->question == question)
            return claim;
    return NULL;
}

bool claims_take(struct claims *claims, const struct call *call, map_key question)
{
    struct claim *claim = find(claims, call->user, question);

    if (claim) {
        claim->holder = claim->holder ?: call->peer;
        return claim->holder == call->peer;
    }
    if (!user_charge(call->user, RESOURCE_CLAIMS, 1))
        return true;
    claim = memory_new(1, sizeof(*claim));
    *claim = (struct claim){ .user = call->user, .question = question, .holder = call->peer };
    TAILQ_INIT(&claim->waiters);
    LIST_INSERT_HEAD(&claims->list, claim, link);
    return true;
}

static void free_waiter(uv_handle_t *deadline)
{
    free(deadline->data);
}

static void finish(struct waiter *waiter, json_t *result)
{
    TAILQ_REMOVE(&waiter->claim->waiters, waiter, link);
    user_refund(waiter->call->user, RESOURCE_BYTES, strlen(waiter->request));
    free(waiter->request);
    call_finish(waiter->call, result);
    uv_close((uv_handle_t *)&waiter->deadline, free_waiter);
}

static void decide_again(struct waiter *waiter, enum claim_turn turn)
{
    json_auto_t *request = memory_check(json_loads(waiter->request, 0, NULL));
    json_auto_t *result = waiter->decide(waiter->call, request, turn);

    if (result)
        finish(waiter, result);
}

static void on_deadline(uv_timer_t *deadline)
{
    decide_again(deadline->data, CLAIM_OUT_OF_TIME);
}

static void on_abandoned(void *waiter)
{
    finish(waiter, NULL);
}

/* NULL if the user may not hold that much more. */
static struct call *defer(struct call *call, size_t bytes)
{
    struct call *deferred;
    struct fault ignored;

    if (!user_charge(call->user, RESOURCE_BYTES, bytes))
        return NULL;
    deferred = call_defer_as(call, RESOURCE_CLAIMS, &ignored);
    if (!deferred)
        user_refund(call->user, RESOURCE_BYTES, bytes);
    return deferred;
}

bool claims_wait(struct claims *claims, struct call *call, map_key question, const json_t *request,
                 double seconds, claim_decide *decide)
{
    struct claim *claim = find(claims, call->user, question);
    char *text = memory_check(json_dumps(request, JSON_COMPACT));
    struct call *deferred = claim ? defer(call, strlen(text)) : NULL;
    struct waiter *waiter;

    if (!deferred) {
        free(text);
        return false;
    }
    waiter = memory_new(1, sizeof(*waiter));
    *waiter =
        (struct waiter){ .claim = claim, .call = deferred, .decide = decide, .request = text };
    deferred->on_abandoned = on_abandoned;
    deferred->context = waiter;
    TAILQ_INSERT_TAIL(&claim->waiters, waiter, link);
    uv_timer_init(call->server->loop, &waiter->deadline);
    waiter->deadline.data = waiter;
    uv_timer_start(&waiter->deadline, on_deadline, (uint64_t)(seconds * 1000), 0);
    return true;
}

/* The first waiter that still has no answer inherits a claim that has no holder. Unless there is a
 * new record, those behind it would get none either. */
static void decide_waiters(struct claim *claim, bool has_new_record)
{
    struct waiter *waiter = TAILQ_FIRST(&claim->waiters), *next;

    for (; waiter && (has_new_record || !claim->holder); waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        decide_again(waiter, CLAIM_MAY_WAIT);
    }
    if (claim->holder)
        return;
    LIST_REMOVE(claim, link);
    user_refund(claim->user, RESOURCE_CLAIMS, 1);
    free(claim);
}

void claims_settle(struct claims *claims, const struct call *call, map_key question)
{
    struct claim *claim = find(claims, call->user, question);

    if (!claim)
        return;
    if (claim->holder == call->peer)
        claim->holder = NULL;
    decide_waiters(claim, true);
}

void claims_abandon(struct claims *claims, const struct peer *peer)
{
    if (!peer->user->held[RESOURCE_CLAIMS])
        return;
    for (struct claim *claim = LIST_FIRST(&claims->list), *next; claim; claim = next) {
        next = LIST_NEXT(claim, link);
        if (claim->holder == peer) {
            claim->holder = NULL;
            decide_waiters(claim, false);
        }
    }
}

void claims_stop(struct claims *claims)
{
    struct claim *claim;

    LIST_FOREACH(claim, &claims->list, link)
        while (!TAILQ_EMPTY(&claim->waiters))
            decide_again(TAILQ_FIRST(&claim->waiters), CLAIM_OUT_OF_TIME);
}
