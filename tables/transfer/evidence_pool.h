/* The calls at which many nodes measured one row. Where they measured the same call, the lower gain
 * stands, since the row must be safe on all of them. The order of adding makes no difference. */
#pragma once

#include <jansson.h>

#include "tables/calls/offer.h"

/* Zeroed is empty. */
struct evidence_pool {
    struct pooled_kind {
        struct call_kind kind;
        struct measurement *measurements;
        size_t count;
    } * kinds;
    size_t kind_count;
};

/* `evidence` is a valid row's. */
void evidence_pool_add(struct evidence_pool *pool, json_t *evidence);

/* Gives a new "calls", and empties the pool. Every call without a gain is kept. If more than
 * EVIDENCE_MAX_CALLS of one kind won, the least win stands for those of nearly its sizes, and the
 * others are added to `wins_left_out`. */
json_t *evidence_pool_finish(struct evidence_pool *pool, size_t *wins_left_out);
void evidence_pool_free(struct evidence_pool *pool);
