/* Finds where two runs of one call disagree most. */
#pragma once

#include "kernels/clblast/operand.h"

enum {
    DIFFERENCES_MAX = 256,
};

/* The place is in the matrix as the routine uses it. */
struct difference {
    size_t batch, row, column;
    double size;
};

/* `one` and `other` each hold the output's whole buffer. Gives the largest difference in each of
 * DIFFERENCES_MAX equal stretches of it that has any, and returns how many there are. */
size_t differences_find(const struct operand *output, const void *one, const void *other,
                        struct difference found[DIFFERENCES_MAX]);
