#include "kernels/search/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/search/forest.h"
#include "kernels/search/gaussian.h"
#include "kernels/search/sieve.h"

enum {
    FEWEST_RESULTS = 3,  /* before there is anything to breed from */
    BROOD = 128,         /* the points that the model picks from */
    MOST_EXAMPLES = 512, /* that the forest learns from */
    FOREST_RESULTS = 32, /* before which the forest is not asked */
    ROUND_TRIES = 16,
    BREEDING_TRIES = 1024,
    RANDOM_TRIES = 1 << 18,
    LARGEST_SWEEP = 1 << 22,

    TRIES_BEFORE_SIEVE = 1 << 13,
    FEWEST_SIEVE_STEPS = 1 << 10, /* which is also what one bred point gets */
    MOST_SIEVE_STEPS = 1 << 21,
};

/* How often a point is bred from two parents, and how often it is drawn at random, so that the
 * search can leave a local optimum. */
static const double CROSSOVER = 0.3, EXPLORATION = 0.03;

/* The share of a brood that is drawn and not bred, and of later picks that the forest makes. */
static const double STRANGERS = 0.17, FOREST_SHARE = 0.7;

/* How often a draw looks for a power of two, since hardware favours those. */
static const double ROUNDNESS = 0.8;

/* A result, with what the model learns from it: the point's index on each axis, and a score. */
struct ranked_result {
    struct result result;
    struct example example;
};

struct candidate {
    uint64_t places[VALUES_MAX];
    struct point point;
    map_key key;
};

struct search {
    const struct space *space;
    enum search_method method;
    search_identify *identify;
    void *context;
    struct random random;

    const struct sieve *sieve; /* or NULL */
    bool is_sparse;            /* it found a point where chance did not */

    struct map taken;
    struct ranked_result **ranking;
    size_t count, fitted_count;
    struct forest forest;
    struct gaussian gaussian;
    uint64_t size, swept; /* the size is 0 if the space is too large to sweep */
};

struct search *search_new(const struct space *space, enum search_method method, uint64_t seed,
                          search_identify *identify, void *context)
{
    struct search *search = memory_new(1, sizeof(*search));

    *search = (struct search){ space, method, identify, context, { seed, 0 }, .size = 1 };
    for (size_t i = 0; i < space->count; i++)
        if (__builtin_mul_overflow(search->size, space->axes[i].count, &search->size) ||
            search->size > LARGEST_SWEEP)
            search->size = 0;
    return search;
}

void search_free(struct search *search)
{
    if (!search)
        return;
    for (size_t i = 0; i < search->count; i++)
        free(search->ranking[i]);
    free(search->ranking);
    forest_free(&search->forest);
    map_free(&search->taken);
    free(search);
}

void search_use_sieve(struct search *search, const struct sieve *sieve)
{
    search->sieve = sieve;
}

bool search_reserve(struct search *search, map_key key)
{
    return !map_put(&search->taken, key, search);
}

static uint64_t nearest_place(const struct axis *axis, int64_t value)
{
    uint64_t best = 0;

    if (!axis->listed) {
        const double place = round(((double)value - (double)axis->start) / (double)axis->step);

        return (uint64_t)fmax(0, fmin(place, (double)axis->count - 1));
    }
    for (uint64_t i = 1; i < axis->count; i++)
        if (fabs((double)axis->listed[i] - (double)value) <
            fabs((double)axis->listed[best] - (double)value))
            best = i;
    return best;
}

void search_report(struct search *search, const struct point *point, double ms)
{
    struct ranked_result *entry = memory_new(1, sizeof(*entry));
    size_t at = search->count;

    entry->result = (struct result){ *point, ms };
    for (size_t i = 0; i < search->space->count; i++)
        entry->example.features[i] =
            (float)nearest_place(&search->space->axes[i], point->values[i]);
    search->ranking = memory_grow(search->ranking, search->count++, sizeof(*search->ranking));
    for (; at > 0 && search->ranking[at - 1]->result.ms > ms; at--)
        search->ranking[at] = search->ranking[at - 1];
    search->ranking[at] = entry;
}

size_t search_count(const struct search *search)
{
    return search->count;
}

const struct result *search_ranked(const struct search *search, size_t rank)
{
    if (rank >= search->count || isinf(search->ranking[rank]->result.ms))
        return NULL;
    return &search->ranking[rank]->result;
}

/* Completes a candidate from its places, and says whether it may be tried. */
static bool is_new(struct search *search, struct candidate *candidate)
{
    for (size_t i = 0; i < search->space->count; i++) {
        if (candidate->places[i] >= search->space->axes[i].count)
            return false;
        candidate->point.values[i] = axis_value(&search->space->axes[i], candidate->places[i]);
    }
    candidate->key = search->identify(search->context, &candidate->point);
    return candidate->key && !map_get(&search->taken, candidate->key);
}

static void place_at_random(struct search *search, struct candidate *candidate)
{
    for (size_t i = 0; i < search->space->count; i++)
        candidate->places[i] = random_below(&search->random, search->space->axes[i].count);
}

static uint64_t draw_round_place(struct random *random, const struct axis *axis)
{
    const bool is_choosy = axis->count >= GAUSSIAN_LONG_AXIS && random_fraction(random) < ROUNDNESS;
    uint64_t place = random_below(random, axis->count);

    for (int tries = 0; is_choosy && tries < ROUND_TRIES; tries++) {
        if (__builtin_popcountll((uint64_t)axis_value(axis, place)) == 1)
            break;
        place = random_below(random, axis->count);
    }
    return place;
}

/* Only the first tries favour round values, which may all be invalid or taken. */
static bool draw(struct search *search, struct candidate *candidate, size_t tries)
{
    const struct space *space = search->space;

    for (size_t done = 0; done < tries; done++) {
        if (search->method == SEARCH_RANDOM || done >= ROUND_TRIES)
            place_at_random(search, candidate);
        else
            for (size_t i = 0; i < space->count; i++)
                candidate->places[i] = draw_round_place(&search->random, &space->axes[i]);
        if (is_new(search, candidate))
            return true;
    }
    return false;
}

struct repair {
    struct search *search;
    struct candidate *candidate;
};

static bool accept_if_new(void *context, const uint64_t *places)
{
    const struct repair *repair = context;

    memcpy(repair->candidate->places, places, repair->search->space->count * sizeof(*places));
    return is_new(repair->search, repair->candidate);
}

/* Moves a candidate from its places to a nearby point that may be tried. */
static enum sieve_result repair(struct search *search, struct candidate *candidate, size_t steps)
{
    const struct candidate target = *candidate;

    return sieve_find(search->sieve, target.places, steps, accept_if_new,
                      &(struct repair){ search, candidate });
}

/* It starts afresh now and then, since a start can lie in a large part with nothing to find. */
static enum sieve_result sift(struct search *search, struct candidate *candidate)
{
    enum sieve_result result = SIEVE_GAVE_UP;

    for (size_t steps = FEWEST_SIEVE_STEPS; steps <= MOST_SIEVE_STEPS && result == SIEVE_GAVE_UP;
         steps *= 2) {
        place_at_random(search, candidate);
        result = repair(search, candidate, steps);
    }
    return result;
}

/* Finds the last points of a small space, which chance might miss. */
static bool sweep(struct search *search, struct candidate *candidate)
{
    while (search->swept < search->size) {
        uint64_t rest = search->swept++;

        for (size_t i = 0; i < search->space->count; i++) {
            candidate->places[i] = rest % search->space->axes[i].count;
            rest /= search->space->axes[i].count;
        }
        if (is_new(search, candidate))
            return true;
    }
    return false;
}

static bool find_any(struct search *search, struct candidate *candidate)
{
    const size_t tries = search->size ? search->size / 16 : RANDOM_TRIES;

    if (search->sieve) {
        enum sieve_result result;

        if (!search->is_sparse && draw(search, candidate, TRIES_BEFORE_SIEVE))
            return true;
        result = sift(search, candidate);
        search->is_sparse = result == SIEVE_FOUND;
        if (result != SIEVE_GAVE_UP)
            return result == SIEVE_FOUND;
        search->sieve = NULL; /* the rules that it cannot evaluate would stop it each time */
    }
    return draw(search, candidate, tries) || sweep(search, candidate);
}

/* Rank r is chosen about as often as 1 / (r + 1), among the best fifth. */
static const float *choose_parent(struct search *search)
{
    const double rank = pow(2 + (double)search->count / 5, random_fraction(&search->random)) - 1;

    return search->ranking[(size_t)rank]->example.features;
}

/* To a round value, to any place on the axis, or by a step of up to an eighth of its length. */
static uint64_t mutate(struct random *random, const struct axis *axis, uint64_t place)
{
    const uint64_t count = axis->count, step = 1 + random_below(random, 1 + count / 8);

    if (random_fraction(random) < 0.5)
        return draw_round_place(random, axis);
    if (random_fraction(random) < 0.5)
        return random_below(random, count);
    if (random_fraction(random) < 0.5)
        return place > step ? place - step : 0;
    return place + step < count ? place + step : count - 1;
}

static bool breed(struct search *search, struct candidate *candidate)
{
    const struct space *space = search->space;
    struct random *random = &search->random;
    const float *mother = choose_parent(search);
    const float *father = random_fraction(random) < CROSSOVER ? choose_parent(search) : mother;

    for (size_t i = 0; i < space->count; i++)
        candidate->places[i] = (uint64_t)(random_fraction(random) < 0.5 ? mother : father)[i];
    /* Constraints tie axes together, so that many good moves change several at once. */
    do {
        const size_t i = random_below(random, space->count);

        candidate->places[i] = mutate(random, &space->axes[i], candidate->places[i]);
    } while (random_fraction(random) < 0.6);
    if (search->is_sparse)
        return repair(search, candidate, FEWEST_SIEVE_STEPS) == SIEVE_FOUND;
    return is_new(search, candidate);
}

/* After many results, a model learns from the fastest and a sample of the rest. */
static size_t choose_examples(const struct search *search, struct ranked_result **chosen,
                              size_t most)
{
    const size_t half = most / 2, count = search->count < most ? search->count : most;

    for (size_t i = 0; i < count; i++)
        chosen[i] =
            search
                ->ranking[i <= half ? i
                                    : half + (i - half) * (search->count - half) / (count - half)];
    return count;
}

/* The score rises steeply near the fastest time, so that the trees learn to tell fast points apart
 * and not slow ones. */
static void fit_forest(struct search *search)
{
    const struct example *examples[MOST_EXAMPLES];
    struct ranked_result *chosen[MOST_EXAMPLES];
    size_t count;

    if (search->count <= search->fitted_count + search->fitted_count / 64)
        return;
    count = choose_examples(search, chosen, MOST_EXAMPLES);
    for (size_t i = 0; i < count; i++) {
        chosen[i]->example.score = (float)pow(chosen[0]->result.ms / chosen[i]->result.ms, 4);
        examples[i] = &chosen[i]->example;
    }
    forest_fit(&search->forest, examples, count, search->space->count, &search->random);
    search->fitted_count = search->count;
}

/* A failure scores as the slowest point does. A cliff would spoil the predictions near it. */
static void fit_gaussian(struct search *search)
{
    const struct example *examples[GAUSSIAN_MOST_EXAMPLES];
    struct ranked_result *chosen[GAUSSIAN_MOST_EXAMPLES];
    const size_t count = choose_examples(search, chosen, GAUSSIAN_MOST_EXAMPLES);
    float score = 1;

    for (size_t i = 0; i < count; i++) {
        if (isfinite(chosen[i]->result.ms))
            score = (float)(chosen[0]->result.ms / chosen[i]->result.ms);
        chosen[i]->example.score = score;
        examples[i] = &chosen[i]->example;
    }
    gaussian_fit(&search->gaussian, search->space, examples, count);
}

/* The model that picks the next point from a brood of proposals. */
struct judge {
    bool is_forest;
    double daring; /* the weight of the forest's uncertainty, which favours unexplored regions */
};

/* The Gaussian process finds a good region in few trials. The forest gets out of it, if another is
 * better. The daring is usually near 1, and sometimes so large that uncertainty alone decides. */
static struct judge choose_judge(struct search *search)
{
    struct random *random = &search->random;
    const bool is_forest =
        search->count >= FOREST_RESULTS && random_fraction(random) < FOREST_SHARE;

    (is_forest ? fit_forest : fit_gaussian)(search);
    return (struct judge){ is_forest, -1.5 * log(1 - random_fraction(random)) };
}

static double promise(const struct search *search, struct judge judge,
                      const struct candidate *candidate)
{
    float features[VALUES_MAX];
    double uncertainty, score;

    for (size_t i = 0; i < search->space->count; i++)
        features[i] = (float)candidate->places[i];
    if (!judge.is_forest)
        return gaussian_improvement(&search->gaussian, features);
    score = forest_predict(&search->forest, features, &uncertainty);
    return score + judge.daring * uncertainty;
}

static bool pick_from_brood(struct search *search, struct candidate *chosen)
{
    const bool is_guided = search->method == SEARCH_GUIDED;
    const struct judge judge = is_guided ? choose_judge(search) : (struct judge){ 0 };
    const size_t wanted = is_guided ? BROOD : 1;
    const size_t most_tries = search->is_sparse ? BROOD : BREEDING_TRIES;
    double highest = -INFINITY;
    size_t found = 0;

    for (size_t tries = 0; tries < most_tries && found < wanted; tries++) {
        const bool is_stranger = is_guided && random_fraction(&search->random) < STRANGERS;
        struct candidate candidate = { 0 };
        double value;

        if (!(is_stranger ? draw(search, &candidate, ROUND_TRIES / 2) : breed(search, &candidate)))
            continue;
        value = is_guided ? promise(search, judge, &candidate) : 0;
        if (found++ == 0 || value > highest) {
            highest = value;
            *chosen = candidate;
        }
    }
    return found > 0;
}

bool search_propose(struct search *search, struct point *point)
{
    const bool can_breed = search->method != SEARCH_RANDOM && search->count >= FEWEST_RESULTS &&
                           search_ranked(search, 0) &&
                           random_fraction(&search->random) >= EXPLORATION;
    struct candidate candidate = { 0 };

    if (!(can_breed && pick_from_brood(search, &candidate)) && !find_any(search, &candidate))
        return false;
    search_reserve(search, candidate.key);
    *point = candidate.point;
    return true;
}
