/* Picks a few variants that between them serve many calls well. Each one costs every program that
 * uses it a build, so the best variant for each call would be too many. */
#pragma once

#include <stddef.h>

struct cover_problem {
    size_t variant_count, call_count;
    const double *gains; /* a variant's gains at each call, then the next variant's; 0 if unknown */
    const double *weights; /* of the calls; they add up to 1 */
    double least_gain;     /* a variant must raise the weighted geometric mean by this share */
};

/* Fills `chosen` with up to `most` places of variants, and returns how many. */
size_t cover_choose(const struct cover_problem *problem, size_t *chosen, size_t most);
