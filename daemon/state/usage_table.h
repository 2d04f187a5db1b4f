/* Usage in the database: a row for each user, program, device and call. */
#pragma once

#include "daemon/state/page.h"
#include "daemon/state/usage_batch.h"

/* Past these, the least costly rows are deleted, from the users who have the most. */
enum {
    USAGE_MAX_PER_USER = 5000,
    USAGE_MAX_ROWS = 50000,
};

/* One transaction. */
int usage_table_add(struct store *store, const struct usage_batch *batch, struct fault *fault);

/* A part of a transaction. */
int usage_table_prune(struct store *store, json_int_t until, json_int_t *removed,
                      struct fault *fault);

/* In the rest, `filter` may have a "user" and a "device". */

/* Lists "calls", the costliest first. */
int usage_table_list(struct store *store, json_t *filter, const struct page *page,
                     struct fault *fault);

/* Visits {"device", "call", "count", "spent_seconds"}, summed over users and programs, the
 * costliest first. If the filter has a device, its spellings are summed too. */
int usage_table_visit_calls(struct store *store, const json_t *filter, row_visitor *visit,
                            void *context, struct fault *fault);

/* A new object with the sums "calls", "spent_seconds" and "saved_seconds". */
int usage_table_totals(struct store *store, const json_t *filter, json_t **totals,
                       struct fault *fault);
