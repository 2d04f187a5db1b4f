/* Predicts an untried point's score with a Gaussian process: a point scores like the tried points
 * that resemble it. It needs far fewer examples than a forest, but does not learn which axes
 * matter. */
#pragma once

#include "kernels/search/forest.h"
#include "tables/description/space.h"

enum {
    GAUSSIAN_MOST_EXAMPLES = 64,

    /* On a shorter axis, a value's being a power of two says nothing that its place does not. */
    GAUSSIAN_LONG_AXIS = 6,
};

struct gaussian_point {
    float along[VALUES_MAX];   /* from 0 to 1 on each axis */
    float oddness[VALUES_MAX]; /* 0 for a power of two, and nearly 1 for a large odd factor */
};

struct gaussian {
    const struct space *space;
    size_t count;
    struct gaussian_point points[GAUSSIAN_MOST_EXAMPLES];
    float scale; /* of the distances */
    double factor[GAUSSIAN_MOST_EXAMPLES]
                 [GAUSSIAN_MOST_EXAMPLES]; /* Cholesky's, of the likenesses */
    double solved[GAUSSIAN_MOST_EXAMPLES]; /* the scores, divided by it */
    double best, spread;
};

/* An example's features are its places on the axes. There must be at least one example. */
void gaussian_fit(struct gaussian *model, const struct space *space,
                  const struct example *const *examples, size_t count);

/* How far the point is expected to exceed the best score, counting a shortfall as 0. */
double gaussian_improvement(const struct gaussian *model, const float *features);
