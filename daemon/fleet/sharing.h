/* What the methods ask of the fleet. Each does nothing if there is none, or for a guest. */
#pragma once

#include "daemon/fleet/bundle.h"

/* Exchanges the caller's records with the store. If it returns true, the method must return 0 with
 * no answer, and is run again when that is done, with the peer's `is_resumed` set. */
bool fleet_await_records(struct fleet *fleet, const struct rpc *rpc, enum bundle_kind kind,
                         map_key key);

/* The same for the caller's launch records that have yet to be sent, one kernel at each run. */
bool fleet_await_unsent_launches(struct fleet *fleet, const struct rpc *rpc);

/* For a deferred request. If it returns true, `resume` is called once the cache may have the entry.
 */
bool fleet_await_entry(struct fleet *fleet, const struct rpc *rpc, const struct entry_id *id,
                       void (*resume)(void *context), void *context);

/* Each has a new result sent. Records that nobody awaits go within a second, together. */
void fleet_share_records(struct fleet *fleet, const struct rpc *rpc, enum bundle_kind kind,
                         map_key key);
void fleet_share_entry(struct fleet *fleet, const struct entry_id *id);

/* Voids on all nodes what the caller has so far. `filter` is an item of forgotten.h, less its time.
 */
int fleet_forget(struct fleet *fleet, const struct rpc *rpc, json_t *filter, struct fault *fault);
