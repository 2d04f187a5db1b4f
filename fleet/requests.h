/* Carries out the daemon's requests on a store. */
#pragma once

#include "fleet/seal.h"
#include "fleet/store.h"

/* Turns `message` into its reply. `given` is the request's value, and `*found` becomes the reply's.
 * Either may be -1. */
int request_serve(struct store *store, const struct seal_key *key, struct fleet_message *message,
                  int given, int *found, struct fault *fault);
