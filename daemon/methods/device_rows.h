/* The rows that a device gets, or would get if they were not withheld. */
#pragma once

#include "tables/resolve/resolve.h"

/* The answer has the row's `params`, `verified` and `withholding`. */
typedef void device_row_visitor(void *context, const struct answer *answer);

/* Visits each distinct set of parameters once, the best first. `query` names the device. */
void device_rows_visit(const struct catalog *catalog, const struct query *query,
                       const struct answer *subject, device_row_visitor *visit, void *context);

/* The same for the query's kernel and precision, or for all if it has none. */
int device_rows_visit_all(const struct catalog *catalog, const struct query *query,
                          device_row_visitor *visit, void *context, struct fault *fault);

/* A new list for `status`: for each model of installed device, how many rows are "stale", and how
 * many are withheld for each reason. */
json_t *device_rows_count(const struct catalog *catalog);
