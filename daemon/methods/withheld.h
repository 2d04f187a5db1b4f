/* The rows that a device would be served, if they had not failed verification. */
#pragma once

#include "proto/worker_kernel.h"
#include "tables/resolve/resolve.h"

/* The best one that a check can clear. False if there is none. */
bool withheld_find_best(const struct catalog *catalog, const struct query *query,
                        const struct answer *subject, struct values *params);

/* The latest call in which a search found these parameters wrong, or a zeroed one. It borrows from
 * the catalog. */
struct failed_call withheld_find_failed_call(const struct catalog *catalog, struct answer subject,
                                             const struct values *params);
