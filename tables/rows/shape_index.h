/* A long list of rows in order of size, so that finding the nearest need not read them all. */
#pragma once

#include "tables/base/memory.h"
#include "tables/rows/row.h"

struct shape_index {
    size_t axis; /* the one that takes the most values, by which the rows are sorted */
    size_t shaped_count, count;
    const struct row *rows[]; /* those without a shape come last */
};

/* NULL if few rows have a shape, or if they differ in their axes. */
const struct shape_index *shape_index_build(const struct row *first, struct arena *arena);

/* The place of the first shaped row that is at least this large on the index's axis. */
size_t shape_index_find(const struct shape_index *index, int64_t size);
