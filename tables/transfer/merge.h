/* Merges many nodes' exports. Of the rows for one device, precision and shape it keeps the best, as
 * merge_candidate.h judges it. The result is the same in whatever order the files come. */
#pragma once

#include <jansson.h>

#include "tables/rows/policy.h"
#include "tables/transfer/evidence_pool.h"

/* Zeroed is empty. */
struct merge {
    json_t *tables; /* table key → {"table", "places": {row key → {parameters → candidate}}} */
    json_t *autotune; /* see autotune_merge.h */
    json_t *revoked;  /* a list, or NULL */
    enum delivery delivery;
    struct evidence_pool *pools; /* one for each candidate with evidence */
    size_t pool_count;
    size_t files, rows;
    size_t wins_left_out, configs_left_out; /* see evidence_pool.h and autotune_merge.h */
};

/* Takes a table file, or each one under a folder. A fault names the file. */
int merge_add_path(struct merge *merge, const char *path, struct fault *fault);

/* Returns the merged document, whose items may be packed. Wherever nodes disagree, `conflicts` gets
 * the row's kernel, device and shape, "kept", and a list "dropped"; those are {"params", "nodes",
 * "about", "gain"}. */
json_t *merge_finish(struct merge *merge, json_t *conflicts);
