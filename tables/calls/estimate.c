#include "tables/calls/estimate.h"

#include <stdio.h>
#include <string.h>

/* docs/evidence.md shows what these values cost and what they prevent. */
enum {
    NEIGHBOURS = 5,
    NEAR_FACTOR = 2, /* within this on every size, one measurement is enough */
    FAR_FACTOR = 4,  /* within this, it takes all the neighbours */
};

/* Less of a gain than this may not survive a change of size. */
static const double LEAST_CARRIED_GAIN = 1.03;

struct neighbours {
    size_t count;
    struct neighbour {
        const struct measurement *measurement;
        float distance;
    } nearest[NEIGHBOURS]; /* by rising distance */
    bool has_near;
};

static bool is_within(const uint32_t *a, const uint32_t *b, uint64_t factor)
{
    for (size_t i = 0; i < EVIDENCE_MAX_SIZES; i++)
        if (a[i] > factor * b[i] || b[i] > factor * a[i])
            return false;
    return true;
}

/* The product of the sizes' ratios, so that doubling any size is an equal step. */
static float distance_between(const uint32_t *a, const uint32_t *b)
{
    float larger = 1, smaller = 1;

    for (size_t i = 0; i < EVIDENCE_MAX_SIZES; i++) {
        if (a[i] == b[i])
            continue;
        larger *= (float)(a[i] > b[i] ? a[i] : b[i]);
        smaller *= (float)(a[i] > b[i] ? b[i] : a[i]);
    }
    return larger / smaller;
}

static void add_neighbour(struct neighbours *found, struct neighbour new)
{
    size_t at = found->count;

    if (at == NEIGHBOURS && new.distance >= found->nearest[at - 1].distance)
        return;
    if (at == NEIGHBOURS)
        at--;
    else
        found->count++;
    for (; at > 0 && found->nearest[at - 1].distance > new.distance; at--)
        found->nearest[at] = found->nearest[at - 1];
    found->nearest[at] = new;
}

/* Returns the measurement of the call itself, if there is one. */
static const struct measurement *find_neighbours(const struct offer *offer, const uint32_t *sizes,
                                                 struct neighbours *found)
{
    for (size_t i = 0; i < offer->measurement_count; i++) {
        const struct measurement *each = &offer->measurements[i];

        if (!is_within(each->sizes, sizes, FAR_FACTOR))
            continue;
        if (memcmp(each->sizes, sizes, sizeof(each->sizes)) == 0)
            return each;
        found->has_near |= is_within(each->sizes, sizes, NEAR_FACTOR);
        add_neighbour(found, (struct neighbour){ each, distance_between(each->sizes, sizes) });
    }
    return NULL;
}

static bool fits(const struct offer *offer, const struct routine_call *call)
{
    for (size_t i = 0; i < ROUTINE_MAX_SIZES; i++)
        if (offer->multiple[i] && call->sizes[i] % offer->multiple[i] != 0)
            return false;
    return true;
}

struct routine_call measurement_call(const struct measurement *measurement,
                                     const struct call_kind *kind)
{
    struct routine_call call = { .kind = *kind };

    memcpy(call.sizes, measurement->sizes, sizeof(measurement->sizes));
    return call;
}

static struct estimate carry_over(const struct neighbours *found, const struct routine_call *call)
{
    const struct measurement *nearest = found->nearest[0].measurement;
    const struct routine_call measured = measurement_call(nearest, &call->kind);
    struct estimate estimate = { .count = found->count, .nearest = nearest, .worst = nearest };

    for (size_t i = 1; i < found->count; i++)
        if (found->nearest[i].measurement->gain < estimate.worst->gain)
            estimate.worst = found->nearest[i].measurement;
    estimate.gain = estimate.worst->gain;
    estimate.ms = nearest->ms * routine_call_work(call) / routine_call_work(&measured);
    estimate.outcome = estimate.gain >= LEAST_CARRIED_GAIN ? ESTIMATE_WINS : ESTIMATE_NO_GAIN;
    return estimate;
}

struct estimate estimate_call(const struct offer *offer, const struct routine_call *call)
{
    struct neighbours found = { 0 };
    const struct measurement *exact = find_neighbours(offer, call->sizes, &found);
    struct estimate estimate = { .outcome = ESTIMATE_UNKNOWN };

    if (exact)
        return (struct estimate){ exact->gain > 1 ? ESTIMATE_WINS : ESTIMATE_NO_GAIN,
                                  true,
                                  1,
                                  exact,
                                  exact,
                                  exact->gain,
                                  exact->ms };
    if (found.has_near || found.count == NEIGHBOURS)
        estimate = carry_over(&found, call);
    if (estimate.outcome == ESTIMATE_WINS && !fits(offer, call))
        estimate.outcome = ESTIMATE_MISFIT;
    return estimate;
}

size_t estimate_describe(const struct estimate *estimate, const struct routine_call *call,
                         char *text, size_t size)
{
    const char *verb = estimate->gain > 1 ? "won" : "did not win";
    char worst[CALL_TEXT_BYTES];
    struct routine_call measured;

    if (estimate->outcome == ESTIMATE_UNKNOWN)
        return (size_t)snprintf(text, size, "it was not measured near this call");
    if (estimate->outcome == ESTIMATE_MISFIT)
        return (size_t)snprintf(text, size, "its tiles do not divide these sizes");
    if (estimate->is_exact)
        return (size_t)snprintf(text, size, "it %s at this call (%.3g times)", verb,
                                estimate->gain);
    measured = measurement_call(estimate->worst, &call->kind);
    routine_call_format(&measured, worst);
    if (estimate->outcome == ESTIMATE_WINS)
        return (size_t)snprintf(text, size,
                                "it won at %zu of %zu nearby calls (at least %.3g times)",
                                estimate->count, estimate->count, estimate->gain);
    return (size_t)snprintf(text, size, "it did not clearly win at the nearby %s (%.3g times)",
                            worst, estimate->gain);
}
