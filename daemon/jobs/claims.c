#include "daemon/jobs/claims.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tables/base/memory.h"

/* JSON text, which is small enough to bill. It is not billed as a connection's bytes, since the
 * holder needs those for its result. */
struct kept_text {
    size_t references;
    char *text;
};

struct waiter {
    TAILQ_ENTRY(waiter) link;
    struct claim *claim;
    struct rpc *rpc;
    claim_decide *decide;
    struct kept_text *configs, *rest; /* of its request */
    uint64_t began_ms, deadline_ms;
    uv_timer_t timer;
};

struct claim {
    LIST_ENTRY(claim) link;
    struct user *user;
    map_key question;
    const struct peer *holder; /* NULL only while the waiters are being decided */
    uint64_t lease_ms, renewed_ms;
    TAILQ_HEAD(waiter_list, waiter) waiters;
};

static struct claim *find(const struct claims *claims, const struct user *user, map_key question)
{
    struct claim *claim;

    LIST_FOREACH(claim, &claims->list, link)
        if (claim->user == user && claim->question == question)
            return claim;
    return NULL;
}

/* NULL if the user has too many. */
static struct claim *add(struct claims *claims, struct user *user, map_key question)
{
    struct claim *claim;

    if (!user_charge(user, RESOURCE_CLAIMS, 1))
        return NULL;
    claim = memory_new(1, sizeof(*claim));
    *claim = (struct claim){ .user = user, .question = question };
    TAILQ_INIT(&claim->waiters);
    LIST_INSERT_HEAD(&claims->list, claim, link);
    return claim;
}

bool claims_take(struct claims *claims, const struct rpc *rpc, map_key question, double lease)
{
    struct claim *claim = find(claims, rpc->user, question) ?: add(claims, rpc->user, question);

    if (!claim)
        return true;
    if (!claim->holder) {
        claim->holder = rpc->peer;
        claim->lease_ms = (uint64_t)ceil(lease * 1000);
        claim->renewed_ms = uv_now(rpc->server->loop);
    }
    return claim->holder == rpc->peer;
}

void claims_renew(struct claims *claims, const struct rpc *rpc)
{
    struct claim *claim;

    LIST_FOREACH(claim, &claims->list, link)
        if (claim->holder == rpc->peer)
            claim->renewed_ms = uv_now(rpc->server->loop);
}

/* Gives `earlier`, which may be NULL, if that is the same. NULL if the user may not hold more. */
static struct kept_text *keep_text(struct user *user, const json_t *json, struct kept_text *earlier)
{
    char *text = memory_check(json_dumps(json, JSON_COMPACT));
    struct kept_text *kept = NULL;

    if (earlier && strcmp(earlier->text, text) == 0) {
        kept = earlier;
        kept->references++;
    } else if (user_charge(user, RESOURCE_WAITING_BYTES, strlen(text))) {
        kept = memory_new(1, sizeof(*kept));
        *kept = (struct kept_text){ 1, text };
        return kept;
    }
    free(text);
    return kept;
}

static void release_text(struct user *user, struct kept_text *kept)
{
    if (!kept || --kept->references > 0)
        return;
    user_refund(user, RESOURCE_WAITING_BYTES, strlen(kept->text));
    free(kept->text);
    free(kept);
}

static void free_waiter(uv_handle_t *timer)
{
    free(timer->data);
}

static void finish(struct waiter *waiter, json_t *result)
{
    TAILQ_REMOVE(&waiter->claim->waiters, waiter, link);
    release_text(waiter->rpc->user, waiter->configs);
    release_text(waiter->rpc->user, waiter->rest);
    rpc_finish(waiter->rpc, result);
    uv_close((uv_handle_t *)&waiter->timer, free_waiter);
}

static void decide_again(struct waiter *waiter, enum claim_turn turn)
{
    json_auto_t *request = memory_check(json_loads(waiter->rest->text, 0, NULL));
    json_auto_t *result = NULL;

    json_object_set_new(request, "configs",
                        memory_check(json_loads(waiter->configs->text, 0, NULL)));
    result = waiter->decide(waiter->rpc, request, turn);
    if (result)
        finish(waiter, result);
}

/* A holder that has stopped renewing may be blocked on a message from this very waiter. */
static void on_timer(uv_timer_t *timer)
{
    struct waiter *waiter = timer->data;
    const struct claim *claim = waiter->claim;
    const uint64_t now = uv_now(timer->loop);
    uint64_t end = waiter->deadline_ms;

    if (claim->lease_ms)
        end = MIN(end, MAX(claim->renewed_ms, waiter->began_ms) + claim->lease_ms);
    if (now >= end)
        decide_again(waiter, CLAIM_OUT_OF_TIME);
    else
        uv_timer_start(timer, on_timer, end - now, 0);
}

static void on_abandoned(void *waiter)
{
    finish(waiter, NULL);
}

/* NULL if the user may not hold more. The ranks of a job send the same configs, so those are kept
 * once. */
static struct waiter *new_waiter(struct claim *claim, struct rpc *rpc, json_t *request)
{
    const struct waiter *last = TAILQ_LAST(&claim->waiters, waiter_list);
    struct waiter *waiter = memory_new(1, sizeof(*waiter));
    json_auto_t *rest = json_copy(request);
    struct fault ignored;

    json_object_del(rest, "configs");
    waiter->claim = claim;
    waiter->configs =
        keep_text(rpc->user, json_object_get(request, "configs"), last ? last->configs : NULL);
    waiter->rest = keep_text(rpc->user, rest, NULL);
    if (waiter->configs && waiter->rest)
        waiter->rpc = rpc_defer_as(rpc, RESOURCE_CLAIMS, &ignored);
    if (waiter->rpc)
        return waiter;
    release_text(rpc->user, waiter->configs);
    release_text(rpc->user, waiter->rest);
    free(waiter);
    return NULL;
}

bool claims_wait(struct claims *claims, struct rpc *rpc, map_key question, json_t *request,
                 double seconds, claim_decide *decide)
{
    struct claim *claim = find(claims, rpc->user, question);
    struct waiter *waiter = claim ? new_waiter(claim, rpc, request) : NULL;

    if (!waiter)
        return false;
    waiter->decide = decide;
    waiter->rpc->on_abandoned = on_abandoned;
    waiter->rpc->context = waiter;
    TAILQ_INSERT_TAIL(&claim->waiters, waiter, link);
    waiter->began_ms = uv_now(rpc->server->loop);
    waiter->deadline_ms = waiter->began_ms + (uint64_t)(seconds * 1000);
    uv_timer_init(rpc->server->loop, &waiter->timer);
    waiter->timer.data = waiter;
    uv_timer_start(&waiter->timer, on_timer, 0, 0);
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
    if (claim->holder) {
        TAILQ_FOREACH(waiter, &claim->waiters, link) /* an heir's lease may be shorter */
            uv_timer_start(&waiter->timer, on_timer, 0, 0);
        return;
    }
    LIST_REMOVE(claim, link);
    user_refund(claim->user, RESOURCE_CLAIMS, 1);
    free(claim);
}

void claims_settle(struct claims *claims, const struct rpc *rpc, map_key question)
{
    struct claim *claim = find(claims, rpc->user, question);

    if (!claim)
        return;
    if (claim->holder == rpc->peer)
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
