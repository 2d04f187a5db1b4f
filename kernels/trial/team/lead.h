/* The lead's side of a search on many devices. See proto/worker_team.h. */
#pragma once

#include "proto/worker_team.h"

/* Where the candidates come from, and where their outcomes go. */
struct lead_source {
    /* A new record of a variant, and the source's own number for it. NULL if there are no more. */
    json_t *(*next)(void *context, size_t *id);

    /* A candidate whose member is lost gets no outcome. Fails if the outcome makes no sense. */
    int (*conclude)(void *context, const struct team_outcome *outcome, struct fault *fault);
};

struct lead_setup {
    const struct lead_source *source;
    void *context;
    struct team_order order;

    struct team_shares *shares; /* by rank; each run adds to it. The caller frees its items */
    struct arena *arena;        /* for their text */
};

/* Whether this search is to use many devices. */
bool lead_is_wanted(void);

/* Runs until the source has no more, or until `end` on clock_seconds. Returns 1 if every member was
 * lost before then, and fails if none of them had finished a trial. */
int lead_run(const struct lead_setup *setup, double end, struct fault *fault);
