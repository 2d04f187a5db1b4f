#include "tables/calls/estimate.h"

#include <stdio.h>
#include <string.h>

/* docs/figures.md shows what these values cost and what they prevent. */
enum {
    MUST_WIN = 3,    /* the nearest of the neighbours; at the others it is enough not to lose */
    NEAR_FACTOR = 2, /* within this on every size, one measurement is enough */
    FAR_FACTOR = 4,  /* within this, it takes all the neighbours */
};

/* Less of a gain than this may not survive a change of size. */
static const float LEAST_CARRIED_GAIN = 1.03F;

/* An adapter does this for each new call, over hundreds of measurements, so it uses vectors. */
typedef int32_t whole_sizes __attribute__((vector_size(EVIDENCE_MAX_SIZES * sizeof(int32_t))));
typedef float real_sizes __attribute__((vector_size(EVIDENCE_MAX_SIZES * sizeof(float))));

static real_sizes load_sizes(const uint32_t *sizes)
{
    whole_sizes whole;

    memcpy(&whole, sizes, sizeof(whole));
    return __builtin_convertvector(whole, real_sizes);
}

/* Each term is about the square of the logarithm of the sizes' ratio. The small number is for the
 * sizes that a routine lacks, which are 0. */
static float distance_between(real_sizes a, real_sizes b)
{
    const real_sizes terms = (a - b) * (a - b) / (a * b + 1e-9F);

    return (terms[0] + terms[2]) + (terms[1] + terms[3]);
}

static bool is_within(const uint32_t *a, const uint32_t *b, uint64_t factor)
{
    for (size_t i = 0; i < EVIDENCE_MAX_SIZES; i++)
        if (a[i] > factor * b[i] || b[i] > factor * a[i])
            return false;
    return true;
}

static void add_neighbour(struct neighbours *found, size_t place, float distance)
{
    size_t at = found->count < NEIGHBOUR_COUNT ? found->count++ : NEIGHBOUR_COUNT - 1;

    for (; at > 0 && found->distances[at - 1] > distance; at--) {
        found->places[at] = found->places[at - 1];
        found->distances[at] = found->distances[at - 1];
    }
    found->places[at] = place;
    found->distances[at] = distance;
}

static void find_neighbours(const struct offer *offer, const uint32_t *sizes,
                            struct neighbours *found)
{
    const real_sizes asked = load_sizes(sizes);
    float bound = EVIDENCE_MAX_SIZES * FAR_FACTOR; /* no call within that factor is so far */

    *found = (struct neighbours){ .calls_key = offer->calls_key };
    for (size_t i = 0; i < offer->measurement_count; i++) {
        const uint32_t *measured = offer->measurements[i].sizes;
        const float distance = distance_between(load_sizes(measured), asked);

        if (distance >= bound || !is_within(measured, sizes, FAR_FACTOR))
            continue;
        /* Large sizes that differ a little are equal as floats. */
        add_neighbour(found, i, is_within(measured, sizes, 1) ? -1 : distance);
        if (found->count == NEIGHBOUR_COUNT && found->distances[NEIGHBOUR_COUNT - 1] > 0)
            bound = found->distances[NEIGHBOUR_COUNT - 1];
    }
    found->is_enough = found->count == NEIGHBOUR_COUNT;
    for (size_t i = 0; i < found->count && !found->is_enough; i++)
        found->is_enough =
            is_within(offer->measurements[found->places[i]].sizes, sizes, NEAR_FACTOR);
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

static struct estimate carry_over(const struct offer *offer, const struct neighbours *found)
{
    const struct measurement *nearest = &offer->measurements[found->places[0]];
    struct estimate estimate = { .outcome = ESTIMATE_WINS, .nearest = nearest, .worst = nearest };

    for (size_t i = 0; i < found->count; i++) {
        const struct measurement *each = &offer->measurements[found->places[i]];

        if (each->gain < (i < MUST_WIN ? LEAST_CARRIED_GAIN : 1))
            estimate.outcome = ESTIMATE_NO_GAIN;
        else if (i >= MUST_WIN)
            continue;
        if (each->gain < estimate.worst->gain)
            estimate.worst = each;
        estimate.gain += each->gain;
        estimate.count++;
    }
    estimate.gain /= (double)estimate.count;
    return estimate;
}

struct estimate estimate_call(const struct offer *offer, const struct routine_call *call,
                              struct neighbours *found)
{
    struct estimate estimate;

    if (offer->measurement_count == 0)
        return (struct estimate){ .outcome = ESTIMATE_UNKNOWN };
    if (found->calls_key != offer->calls_key)
        find_neighbours(offer, call->sizes, found);
    if (!found->is_enough)
        return (struct estimate){ .outcome = ESTIMATE_UNKNOWN };
    if (found->distances[0] < 0) {
        const struct measurement *exact = &offer->measurements[found->places[0]];

        return (struct estimate){
            .outcome = exact->gain > 1 ? ESTIMATE_WINS : ESTIMATE_NO_GAIN,
            .is_exact = true,
            .count = 1,
            .nearest = exact,
            .worst = exact,
            .gain = exact->gain,
        };
    }
    estimate = carry_over(offer, found);
    if (estimate.outcome == ESTIMATE_WINS && !fits(offer, call))
        estimate.outcome = ESTIMATE_MISFIT;
    return estimate;
}

double measurement_scale_ms(const struct measurement *measurement, const struct routine_call *call)
{
    const struct routine_call measured = measurement_call(measurement, &call->kind);

    return measurement->ms * routine_call_work(call) / routine_call_work(&measured);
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
                                estimate->count, estimate->count, estimate->worst->gain);
    return (size_t)snprintf(text, size, "it did not clearly win at the nearby %s (%.3g times)",
                            worst, estimate->worst->gain);
}
