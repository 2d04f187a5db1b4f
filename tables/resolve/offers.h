/* The resolver's answer for a kind of call: every row that such a call may get on one device. */
#pragma once

#include "tables/calls/plan.h"
#include "tables/resolve/resolve.h"

/* Changes whenever rows may have been withheld, so that running programs fetch their plans again.
 * It is 0 if none ever were. `user_rows` may be NULL. */
int64_t offers_policy(const struct catalog *catalog, const struct table_file *user_rows);

/* The plan lives in `arena`, and borrows from the catalog. Of the query, only the device, the
 * limits, the library's version, `user_rows` and `is_for_job` count. If `withheld` is not NULL, it
 * gets the device's rows that are not on offer, each with "kernel", "params", "source" and
 * "reason". */
int offers_resolve(const struct catalog *catalog, const struct query *query,
                   const struct call_kind *kind, struct plan *plan, struct arena *arena,
                   json_t *withheld, struct fault *fault);
