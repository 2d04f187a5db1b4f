/* Everything that a lookup reads. It never changes; the disk thread builds the next one. */
#pragma once

#include "daemon/state/state.h"
#include "tables/resolve/catalog.h"
#include "tables/rows/layers.h"

/* What a snapshot is built from. */
struct sources {
    struct layers tables, descriptions, user_rows;
    json_t *hardware; /* from the probe */
    json_t *state;    /* from state_report */
    enum state_knowledge knowledge;

    /* Borrowed from the state. Each may be NULL. */
    struct autotune_set *autotune;
    const struct active *active;
    json_t *verdicts;
};

struct snapshot {
    struct catalog catalog;
    struct autotune_set *autotune; /* the state's, which it holds */
    struct map user_rows;          /* for user_rows_find */
    json_t *report;                /* "files", "load_errors", "rows" and "state" */
};

/* It borrows the files of `sources`, until they are swept. */
struct snapshot *snapshot_build(const struct sources *sources);
void snapshot_free(struct snapshot *snapshot);
