/* The rows that a device would be served, if they had not failed verification. */
#pragma once

#include "tables/resolve/resolve.h"

/* The best one that a check can clear. False if there is none. */
bool withheld_find_best(const struct catalog *catalog, const struct query *query,
                        const struct answer *subject, struct values *params);
