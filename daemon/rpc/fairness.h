/* Shares the loop's time among users. Once a user has had a slice of it, that user's connections
 * queue up, and are served in order between everyone else's requests. */
#pragma once

#include "daemon/rpc/peer.h"

enum {
    FAIRNESS_SLICE_NS = 1000 * 1000,
};

void fairness_start(struct daemon *daemon);

/* Runs peer_serve now, or queues the peer and returns false. */
bool fairness_offer(struct peer *peer);
void fairness_forget(struct peer *peer);
