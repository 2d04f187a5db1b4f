#include "daemon/state/weakest.h"

#include <math.h>

static json_t *calls_of(const json_t *evidence, const json_t *newcomer)
{
    if (!json_equal(json_object_get(evidence, "version"), json_object_get(newcomer, "version")))
        return NULL;
    return json_object_get(evidence, "calls");
}

static double gain_at(const json_t *calls, const char *call)
{
    return json_number_value(json_array_get(json_object_get(calls, call), 0));
}

/* The logarithm of what its calls would lose together. */
static double worth_of(const json_t *rivals, size_t at, const json_t *newcomer)
{
    json_t *calls = calls_of(json_array_get(rivals, at), newcomer), *race;
    const char *call;
    double worth = 0;

    json_object_foreach(calls, call, race) {
        const double gain = json_number_value(json_array_get(race, 0));
        double next_best = fmax(1, gain_at(calls_of(newcomer, newcomer), call));

        for (size_t i = 0; i < json_array_size(rivals) && next_best < gain; i++)
            if (i != at)
                next_best =
                    fmax(next_best, gain_at(calls_of(json_array_get(rivals, i), newcomer), call));
        if (gain > next_best)
            worth += log(gain / next_best);
    }
    return worth;
}

size_t weakest_find(const json_t *rivals, const json_t *newcomer)
{
    double least = INFINITY;
    size_t weakest = 0;

    for (size_t i = 0; i < json_array_size(rivals) && least > 0; i++) {
        const double worth = worth_of(rivals, i, newcomer);

        if (worth < least) {
            least = worth;
            weakest = i;
        }
    }
    return weakest;
}
