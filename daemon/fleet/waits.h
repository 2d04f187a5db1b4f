/* Programs' waits for the store. Each process may lose less than a second to them in all. */
#pragma once

#include "daemon/fleet/fleet.h"

/* Whether the store is up, and the client has time left to wait for it. */
bool waits_are_allowed(struct fleet *fleet, const struct peer *peer);

/* Calls `resume` once, and never from in here: when the errand has ended, after `most_seconds`, or
 * when the client's time is up. */
void waits_add(struct fleet *fleet, const struct peer *peer, const struct errand *errand,
               double most_seconds, void (*resume)(void *context), void *context);

/* Ends the waits that have `whose` as their errand or as their context. */
void waits_end(struct fleet *fleet, const void *whose, double saved_seconds);
