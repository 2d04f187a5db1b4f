/* Lets one of a user's processes tune a Triton kernel at a key, while the others wait for it. */
#pragma once

#include "daemon/rpc/rpc.h"

/* Zeroed, there are none. */
struct claims {
    LIST_HEAD(, claim) list;
};

enum claim_turn {
    CLAIM_MAY_WAIT,
    CLAIM_OUT_OF_TIME,
};

/* Decides a waiting request again. Gives its result, or NULL if it may wait and has to. */
typedef json_t *claim_decide(struct rpc *rpc, json_t *request, enum claim_turn turn);

/* False if another connection holds the claim. Otherwise the caller's now does, unless its user has
 * too many. With a `lease` above 0, the caller promises to renew it every so many seconds. */
bool claims_take(struct claims *claims, const struct rpc *rpc, map_key question, double lease);

/* The holder is making progress with all of its claims. */
void claims_renew(struct claims *claims, const struct rpc *rpc);

/* After claims_take gave false: defers the request. False if its user has too many waiting. It runs
 * out of time after `seconds`, or once it has waited for a whole lease with no renewal. */
bool claims_wait(struct claims *claims, struct rpc *rpc, map_key question, json_t *request,
                 double seconds, claim_decide *decide);

/* The caller has submitted a result. Ends its claim if it has one, and decides the waiters again.
 */
void claims_settle(struct claims *claims, const struct rpc *rpc, map_key question);

/* Call after rpc_abandon_all. */
void claims_abandon(struct claims *claims, const struct peer *peer);

/* Every waiter runs out of time. */
void claims_stop(struct claims *claims);
