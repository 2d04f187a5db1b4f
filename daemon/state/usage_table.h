/* Usage in the database: a row for each user, program, device and call. */
#pragma once

#include "daemon/state/page.h"
#include "daemon/state/usage_batch.h"
#include "tables/resolve/node.h"

/* Past these, cheap rows are deleted, from the users who have the most. */
enum {
    USAGE_MAX_PER_USER = 5000,
    USAGE_MAX_ROWS = 50000,
};

/* One transaction. `dropped` counts the rows that it deleted to keep the quotas. */
int usage_table_add(struct store *store, const struct usage_batch *batch, json_int_t *dropped,
                    struct fault *fault);

/* In the rest, `filter` may have a "user" and a "device". */

/* Lists "calls", the costliest first. `node` has the libraries to compare their versions with. */
int usage_table_list(struct store *store, const struct node *node, json_t *filter,
                     const struct page *page, struct fault *fault);

/* Visits {"user", "device", "call", "library_version", "count", "spent_seconds"}, summed over
 * programs. They come user by user, each one's costliest first. */
int usage_table_visit_calls(struct store *store, const json_t *filter, row_visitor *visit,
                            void *context, struct fault *fault);

/* A new object with the sums "calls", "spent_seconds" and "saved_seconds". */
int usage_table_totals(struct store *store, const json_t *filter, json_t **totals,
                       struct fault *fault);
