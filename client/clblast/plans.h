/* The daemon's plans, fetched once for each device and kind of call. */
#pragma once

#include "client/clblast/device.h"
#include "client/clblast/exchange.h"

/* What a call gets. */
struct decision {
    struct token *token; /* NULL for the library's own rows */
    const char *reason;  /* why there is no token, for the summary */
    float gain, ms;      /* as in struct plan_choice */
};

/* Changes whenever a decision that was made earlier might now come out differently. */
extern atomic_uint plans_generation;

struct decision plans_decide(struct adapted_device *device, const struct routine_call *call);

/* Has the device's plans fetched again when they are next needed. Needs the devices' lock. */
void plans_expire(struct adapted_device *device);

/* Asks again for the plans that the daemon did not deliver. */
void plans_retry(struct exchange *exchange);

/* Asks for the plan of the call's kind, which lasts until the next question. A kind that the daemon
 * refuses gets an empty plan. */
int plans_fetch(struct exchange *exchange, const struct adapted_device *device,
                const struct routine_call *call, struct plan *plan);

/* Takes the "policy" of a reply, which may be NULL. Rows that came under another one may have been
 * revoked, so plans_retry then fetches their plans again. */
void plans_note_policy(const msgpack_object *policy);
