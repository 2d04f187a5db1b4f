/* Counters for `status`, and which lookups fell back to a row that is not for their device. */
#pragma once

#include <time.h>

#include "tables/resolve/resolve.h"

enum {
    STATS_FALLBACKS = 512,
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

/* Enough to count the same lookup again. */
struct lookup_tally {
    map_key fallback_key;
    enum match match;
};

struct lookup_tally stats_count_lookup(struct stats *stats, const struct answer *answer);

/* False, counting nothing, if its entry among the fallbacks has given way and needs the names. */
bool stats_count_repeat(struct stats *stats, struct lookup_tally tally);

/* Adds its fields to a `status` result. */
void stats_report(const struct stats *stats, json_t *status);
