/* Replays a recording of every variant of a space through each search method, over many seeds.
 * Usage: replay_search TRIALS IN_FLIGHT < recording, which has one trial event on each line. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tables/base/document.h"
#include "tables/search/search.h"

enum {
    SEEDS = 101,
    MOST_VALUES = 1024,
    MOST_IN_FLIGHT = 64,
};

static struct space space;
static int64_t listed[VALUES_MAX][MOST_VALUES];
static struct map recorded; /* by key: the time */
static double fastest = INFINITY;
static size_t trials, in_flight;

static map_key key_of(const struct point *point)
{
    return key_add_bytes(KEY_START, point->values, space.count * sizeof(*point->values));
}

static map_key identify(void *context, const struct point *point)
{
    (void)context;
    return map_get(&recorded, key_of(point)) ? key_of(point) : 0;
}

static void add_value(size_t i, int64_t value)
{
    struct axis *axis = &space.axes[i];
    size_t at = 0;

    axis->listed = listed[i];
    while (at < axis->count && listed[i][at] < value)
        at++;
    if ((at < axis->count && listed[i][at] == value) || axis->count == MOST_VALUES)
        return;
    for (size_t later = axis->count++; later > at; later--)
        listed[i][later] = listed[i][later - 1];
    listed[i][at] = value;
}

static void read_recording(struct arena *arena)
{
    json_t *trial;

    while ((trial = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL))) {
        const double ms = json_object_get(trial, "ms") ? document_number(trial, "ms") : INFINITY;
        struct point point = { 0 };
        const char *name;
        json_t *value;

        space.count = 0;
        json_object_foreach(json_object_get(trial, "params"), name, value) {
            point.values[space.count] = json_integer_value(value);
            add_value(space.count++, json_integer_value(value));
        }
        map_put(&recorded, key_of(&point), arena_copy(arena, &ms, 1, sizeof(ms)));
        fastest = fmin(fastest, ms);
        json_decref(trial);
    }
}

/* Gives the best time after all trials, and how many it took to reach `target`. As in a real
 * search, a result comes back only after several more points have been proposed. */
static double replay(enum search_method method, uint64_t seed, double target, double *needed)
{
    struct search *search = search_new(&space, method, seed, identify, NULL);
    struct point pending[MOST_IN_FLIGHT];
    double best = INFINITY;
    size_t proposed = 0;

    *needed = INFINITY;
    for (size_t done = 0; done < trials; done++) {
        const struct point *point = &pending[done % in_flight];
        const double *ms;

        while (proposed < done + in_flight &&
               search_propose(search, &pending[proposed % in_flight]))
            proposed++;
        ms = done < proposed ? map_get(&recorded, key_of(point)) : NULL;
        if (!ms)
            break;
        search_report(search, point, *ms);
        best = fmin(best, *ms);
        if (best <= target)
            *needed = fmin(*needed, (double)done + 1);
    }
    search_free(search);
    return best;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double middle(double *values)
{
    qsort(values, SEEDS, sizeof(*values), by_value);
    return values[SEEDS / 2];
}

int main(int argc, char **argv)
{
    double targets[SEEDS], finals[SEEDS], needed[SEEDS];
    struct arena arena = { 0 };

    trials = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    in_flight = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (trials == 0 || in_flight == 0 || in_flight > MOST_IN_FLIGHT) {
        fputs("usage: replay_search TRIALS IN_FLIGHT < RECORDING\n", stderr);
        return 2;
    }
    read_recording(&arena);
    printf("%zu variants, %zu trials, median of %d seeds\n", recorded.count, trials, SEEDS);
    printf("| Method | Share of the best speed | Trials to reach random's final result |\n");
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        targets[seed] = replay(SEARCH_RANDOM, SEEDS + seed, 0, needed);
    for (enum search_method method = 0; method < SEARCH_METHOD_COUNT; method++) {
        for (uint64_t seed = 0; seed < SEEDS; seed++)
            finals[seed] = fastest / replay(method, seed, targets[seed], &needed[seed]);
        printf("| %s | %.3f | %.0f |\n", search_method_names[method], middle(finals),
               middle(needed));
    }
    map_free(&recorded);
    arena_free(&arena);
    return 0;
}
