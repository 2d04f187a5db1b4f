#include "kernels/search/forest.h"

#include <math.h>
#include <stdlib.h>

#include "tables/base/memory.h"

struct forest_node {
    int feature; /* -1 in a leaf */
    float value; /* the threshold, or a leaf's score */
    size_t high; /* the low side's node comes right after this one */
};

struct grower {
    struct forest *forest;
    size_t feature_count;
    struct random *random;
};

/* Draws a threshold, and returns how much of the scores' variance it explains; -1 for no split. */
static double try_split(struct grower *grower, const struct example **examples, size_t count,
                        size_t feature, float *threshold)
{
    float least = INFINITY, most = -INFINITY;
    double sums[2] = { 0 }, counts[2] = { 0 };

    for (size_t i = 0; i < count; i++) {
        const float value = examples[i]->features[feature];

        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    *threshold = least + (most - least) * (float)random_fraction(grower->random);
    if (*threshold >= most)
        return -1;
    for (size_t i = 0; i < count; i++) {
        const bool high = examples[i]->features[feature] > *threshold;

        sums[high] += examples[i]->score;
        counts[high]++;
    }
    return sums[0] * sums[0] / counts[0] + sums[1] * sums[1] / counts[1];
}

/* Moves the low side to the front, and returns its size. */
static size_t partition(const struct example **examples, size_t count,
                        const struct forest_node *node)
{
    size_t low = 0;

    for (size_t i = 0; i < count; i++) {
        const struct example *example = examples[i];

        if (example->features[node->feature] <= node->value) {
            examples[i] = examples[low];
            examples[low++] = example;
        }
    }
    return low;
}

static size_t grow(struct grower *grower, const struct example **examples, size_t count)
{
    const size_t at = grower->forest->node_count++;
    struct forest_node *node = &grower->forest->nodes[at];
    double best = -1, sum = 0;
    size_t low;

    node->feature = -1;
    for (size_t feature = 0; count > 2 && feature < grower->feature_count; feature++) {
        float threshold;
        const double gain = try_split(grower, examples, count, feature, &threshold);

        if (gain > best) {
            best = gain;
            *node = (struct forest_node){ .feature = (int)feature, .value = threshold };
        }
    }
    if (node->feature < 0) {
        for (size_t i = 0; i < count; i++)
            sum += examples[i]->score;
        node->value = (float)(sum / (double)count);
        return at;
    }
    low = partition(examples, count, node);
    grow(grower, examples, low);
    node->high = grow(grower, examples + low, count - low);
    return at;
}

void forest_fit(struct forest *forest, const struct example **examples, size_t count,
                size_t feature_count, struct random *random)
{
    struct grower grower = { forest, feature_count, random };

    forest_free(forest);
    forest->nodes = memory_new(2 * count * FOREST_TREES, sizeof(*forest->nodes));
    for (size_t i = 0; i < FOREST_TREES; i++)
        forest->roots[i] = grow(&grower, examples, count);
}

double forest_predict(const struct forest *forest, const float *features, double *uncertainty)
{
    double mean = 0, mean_square = 0;

    for (size_t i = 0; i < FOREST_TREES; i++) {
        const struct forest_node *node = &forest->nodes[forest->roots[i]];

        while (node->feature >= 0)
            node = features[node->feature] > node->value ? &forest->nodes[node->high] : node + 1;
        mean += (double)node->value / FOREST_TREES;
        mean_square += (double)node->value * node->value / FOREST_TREES;
    }
    *uncertainty = sqrt(fmax(mean_square - mean * mean, 0));
    return mean;
}

void forest_free(struct forest *forest)
{
    free(forest->nodes);
    *forest = (struct forest){ 0 };
}
