/* What an operation's results should be, worked out on the CPU. */
#pragma once

#include "kernels/clblast/operation.h"

struct comparison {
    double complex found, expected;
    double scale, tolerance; /* the error may be their product */
};

/* A grid of places in one matrix of the output. */
struct grid {
    size_t batch;
    size_t *rows, *columns;
    size_t row_count, column_count;
};

/* How many terms the CPU adds up for one result. */
size_t expected_depth(const struct operation *operation);

/* Fills in a comparison for each place, row after row. `results` is what the call left in the
 * output's buffer: all of it for FORM_SOLVE, and otherwise at least the grid's places. */
void expected_compute(const struct operation *operation, const void *results,
                      const struct grid *grid, struct comparison *comparisons);
