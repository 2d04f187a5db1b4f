/* Walks the rows of one group in order of how well they suit a shape. */
#pragma once

#include "tables/description/description.h"
#include "tables/rows/table.h"

/* Wide enough for the sum of eight squares of 63-bit numbers. */
struct distance {
    unsigned high;
    unsigned __int128 low;
};

/* Set the first fields, and zero the rest. */
struct nearest {
    const struct table *table;
    const struct row_group *group;
    const struct values *asked;
    const struct values *exact; /* the description's "exact" axes, or NULL */

    /* If set, rows for which this is false are passed over. */
    bool (*accepts)(const void *context, const struct row *row);
    const void *context;

    const struct row *last; /* the one returned before */
    struct distance last_distance;

    /* `asked` in the order of these columns, with -1 for an axis that it lacks. */
    const struct columns *columns;
    int64_t sizes[SHAPE_MAX_AXES];
    bool is_exact[SHAPE_MAX_AXES];
    bool shares_an_axis;
};

/* The nearest row that is left, the first on a tie; the largest if no shape was asked. Rows
 * without a shape come last, except a pin or a winner if no shape was asked. NULL at the end. */
const struct row *nearest_next(struct nearest *walk);

/* The same for a walk of one step. */
const struct row *nearest_first(const struct table *table, const struct row_group *group,
                                const struct values *asked);
