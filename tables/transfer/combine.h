/* Makes one row of the tuners' results for one device, precision and shape. */
#pragma once

#include "tables/transfer/import.h"

/* Of the same tuner's results in one import, keeps the faster in `row`. */
void combine_runs(json_t *row, const json_t *other);

/* Where a half that no tuner gave is looked up. */
struct current_rows {
    const char *shipped, *imported;
};

/* Sets the row's parameters from its results and those of the `stored` row, which may be NULL:
 * halves are joined, and the fastest rival wins. */
int combine_tuners(const char *kernel, json_t *row, const json_t *stored,
                   const struct current_rows *current, json_t **notes, struct fault *fault);
