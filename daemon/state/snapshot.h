/* Everything that a lookup reads. It never changes; the disk thread builds the next one. */
#pragma once

#include "tables/catalog.h"
#include "tables/layers.h"

/* What a snapshot is built from. */
struct sources {
    struct layers tables, descriptions;
    json_t *hardware;             /* from the probe */
    json_t *overrides, *verdicts; /* from the state database */
    json_t *state;                /* its "path", its "last_job", and any "error" */
};

struct snapshot {
    struct catalog catalog;
    struct table_file *chosen[ORIGIN_TABLE]; /* pins and winners; either may be NULL */
    json_t *report;                          /* "files", "load_errors", "rows" and "state" */
};

/* It borrows the files of `sources`, until their layers are swept. */
struct snapshot *snapshot_build(const struct sources *sources);
void snapshot_free(struct snapshot *snapshot);
