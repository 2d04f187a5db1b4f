/* Which calls have been raced with the installed library. A call at which some row won has
 * evidence. One at which nothing won has none, so the database remembers those. For the disk
 * thread. */
#pragma once

#include "daemon/state/store.h"
#include "tables/calls/routine_call.h"
#include "tables/resolve/catalog.h"

/* Set the first two fields. It is valid while the catalog is. */
struct measured {
    const struct catalog *catalog;
    struct store *store;
    struct map kinds, calls; /* those whose evidence has been read, and the calls in it */
};

bool measured_has_evidence(struct measured *measured, const char *device,
                           const struct routine_call *call);
bool measured_was_raced(struct measured *measured, const char *device,
                        const struct routine_call *call);
void measured_free(struct measured *measured);

/* A part of a transaction. It notes the calls of a search that has its result. */
int measured_add_run(struct store *store, int64_t job, struct fault *fault);
