/* Predicts an untried point's score from the tried points, using extremely randomised trees
 * (Geurts, Ernst and Wehenkel, 2006). They need no scaling or settings, cope with cliffs, and are
 * refitted in milliseconds. */
#pragma once

#include "tables/base/random.h"
#include "tables/values/values.h"

struct example {
    float features[VALUES_MAX];
    float score;
};

enum {
    FOREST_TREES = 24,
};

/* A zeroed forest is empty. */
struct forest {
    struct forest_node *nodes;
    size_t node_count;
    size_t roots[FOREST_TREES];
};

/* Replaces what the forest knew. Reorders the examples, of which there must be at least one. */
void forest_fit(struct forest *forest, const struct example **examples, size_t count,
                size_t feature_count, struct random *random);

/* The trees' mean score, and as `uncertainty` their standard deviation. */
double forest_predict(const struct forest *forest, const float *features, double *uncertainty);
void forest_free(struct forest *forest);
