#include "kernels/search/gaussian.h"

#include <math.h>

/* What a difference on one axis adds to the distance between two points. These were fitted to
 * recordings of real kernels; see docs/figures.md. */
static const float SWITCH_WEIGHT = 0.13F; /* for an axis with two values */
static const float LENGTH_WEIGHT = 0.8F;  /* from one end to the other */
static const float CHANGE_WEIGHT = 0.05F; /* for any change at all */
static const float ODDNESS_WEIGHT = 0.15F;
static const double TYPICAL_WEIGHT_COUNT = 15;

static const double NOISE = 0.02;

/* Far from all examples, a point is taken to score this many standard deviations above their mean.
 */
static const double OPTIMISM = 1;

static struct gaussian_point locate(const struct space *space, const float *places)
{
    struct gaussian_point point = { 0 };

    for (size_t i = 0; i < space->count; i++) {
        const struct axis *axis = &space->axes[i];
        int64_t value;

        if (axis->count > 1)
            point.along[i] = places[i] / (float)(axis->count - 1);
        if (axis->count < GAUSSIAN_LONG_AXIS)
            continue;
        value = axis_value(axis, (uint64_t)places[i] % axis->count);
        if (value > 0)
            point.oddness[i] = 1 - 1 / sqrtf((float)(value >> __builtin_ctzll((uint64_t)value)));
    }
    return point;
}

static double likeness(const struct gaussian *model, const struct gaussian_point *a,
                       const struct gaussian_point *b)
{
    float distance = 0;

    for (size_t i = 0; i < model->space->count; i++) {
        const float gap = a->along[i] - b->along[i], odd = a->oddness[i] - b->oddness[i];

        if (gap == 0)
            continue;
        if (model->space->axes[i].count == 2)
            distance += SWITCH_WEIGHT;
        else
            distance += LENGTH_WEIGHT * gap * gap + CHANGE_WEIGHT + ODDNESS_WEIGHT * odd * odd;
    }
    return expf(-distance * model->scale);
}

/* With more axes each counts for less, or no two points would be alike. */
static float choose_scale(const struct space *space)
{
    size_t weights = 0;

    for (const struct axis *axis = space->axes; axis < space->axes + space->count; axis++)
        weights += (axis->count > 1) + (axis->count > 2) + (axis->count >= GAUSSIAN_LONG_AXIS);
    return (float)sqrt(TYPICAL_WEIGHT_COUNT / fmax(1, (double)weights));
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* The point's likeness to each of the first `count` examples, divided by the factor. */
static void project(const struct gaussian *model, const struct gaussian_point *point, size_t count,
                    double *row)
{
    for (size_t i = 0; i < count; i++)
        row[i] = (likeness(model, point, &model->points[i]) - dot(model->factor[i], row, i)) /
                 model->factor[i][i];
}

static void add_example(struct gaussian *model, const float *places, double score)
{
    const size_t at = model->count++;
    double *row = model->factor[at];

    model->points[at] = locate(model->space, places);
    project(model, &model->points[at], at, row);
    row[at] = sqrt(fmax(1 + NOISE - dot(row, row, at), NOISE));
    model->solved[at] = (score - dot(row, model->solved, at)) / row[at];
    model->best = fmax(model->best, score);
}

void gaussian_fit(struct gaussian *model, const struct space *space,
                  const struct example *const *examples, size_t count)
{
    double mean = 0, variance = 1e-18;

    for (size_t i = 0; i < count; i++)
        mean += examples[i]->score / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += pow(examples[i]->score - mean, 2) / (double)count;
    model->space = space;
    model->scale = choose_scale(space);
    model->count = 0;
    model->best = -INFINITY;
    for (size_t i = 0; i < count; i++)
        add_example(model, examples[i]->features,
                    (examples[i]->score - mean) / sqrt(variance) - OPTIMISM);
    model->spread = sqrt(dot(model->solved, model->solved, count) / (double)count + 1e-12);
}

double gaussian_improvement(const struct gaussian *model, const float *features)
{
    const struct gaussian_point point = locate(model->space, features);
    double row[GAUSSIAN_MOST_EXAMPLES], deviation, lead;

    project(model, &point, model->count, row);
    deviation = model->spread * sqrt(fmax(1 - dot(row, row, model->count), 1e-9));
    lead = (dot(row, model->solved, model->count) - model->best) / deviation;
    return deviation * (lead * erfc(-lead / M_SQRT2) / 2 + exp(-lead * lead / 2) / sqrt(2 * M_PI));
}
