/* Shares the loop's time among users. Once a user has had a slice of it, that user's connections
 * queue up, and are served in order between everyone else's requests. */
#pragma once

#include "daemon/rpc/peer.h"

enum {
    TURN_SLICE_NS = 1000 * 1000,
};

void turns_start(struct daemon *daemon);

/* Runs peer_serve now, or queues the peer and returns false. */
bool turns_offer(struct peer *peer);
void turns_forget(struct peer *peer);
