/* Counters for `status`, and which lookups fell back to a row that is not for their device. */
#pragma once

#include <time.h>

#include "tables/resolve.h"

enum {
    STATS_FALLBACKS = 256,
};

struct fallback {
    map_key key;
    uint64_t count;
    enum match match;
    enum precision precision;
    char kernel[132], device[132];
};

struct stats {
    time_t started;
    uint64_t requests, errors, refusals, reloads;
    uint64_t lookups[MATCH_DEFAULT + 1];

    /* Clients choose the names, so the table is fixed in size and the rarest entry gives way. */
    struct fallback fallbacks[STATS_FALLBACKS];
};

void stats_count_lookup(struct stats *stats, const struct answer *answer);

/* Adds its fields to a `status` result. */
void stats_report(const struct stats *stats, json_t *status);
