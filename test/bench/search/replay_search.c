/* Replays a recording of every variant of a space through the search, over many seeds. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/search/search.h"
#include "tables/base/document.h"
#include "tables/base/median.h"

enum {
    MOST_IN_FLIGHT = 64,
    MOST_SEEDS = 100000,
    EXIT_MISUSE = 2,
};

static const char usage[] =
    "Usage: replay_search [OPTION]... <RECORDING\n"
    "Prints the median number of trials that a search needs. Each line of the recording is\n"
    "{\"params\": {...}, \"ms\": ...}, without \"ms\" for a variant that failed.\n"
    "\n"
    "  --to-share S   of the best speed (0.95)\n"
    "  --seeds N      how many searches (21)\n"
    "  --in-flight N  results come back after this many proposals (1)\n"
    "  --workers N    simulate N workers that each run one trial at a time, and print the mean\n"
    "                 time, in units of one trial's\n"
    "  --method NAME  guided, evolution or random (guided)\n";

struct recording {
    struct space space;
    int64_t *listed[VALUES_MAX];
    struct map times; /* by key */
    double fastest;
    struct arena arena;
};

struct settings {
    double share, seeds, in_flight;
    int method;
    bool is_team; /* of `in_flight` workers */
};

static map_key key_of(const struct recording *recording, const struct point *point)
{
    return key_add_bytes(KEY_START, point->values, recording->space.count * sizeof(*point->values));
}

static map_key identify(void *context, const struct point *point)
{
    const struct recording *recording = context;
    const map_key key = key_of(recording, point);

    return map_get(&recording->times, key) ? key : 0;
}

/* Keeps the axis in order. */
static void add_value(struct recording *recording, size_t i, int64_t value)
{
    struct axis *axis = &recording->space.axes[i];
    size_t at = 0;

    while (at < axis->count && axis->listed[at] < value)
        at++;
    if (at < axis->count && axis->listed[at] == value)
        return;
    axis->listed = recording->listed[i] =
        memory_grow(recording->listed[i], axis->count, sizeof(value));
    for (size_t later = axis->count++; later > at; later--)
        recording->listed[i][later] = recording->listed[i][later - 1];
    recording->listed[i][at] = value;
}

static int add_trial(struct recording *recording, const json_t *trial, struct fault *fault)
{
    const double ms = document_number(trial, "ms") > 0 ? document_number(trial, "ms") : INFINITY;
    struct space *space = &recording->space;
    struct point point = { 0 };
    struct values params;

    if (values_from_json(&params, json_object_get(trial, "params"), fault) < 0)
        return -1;
    for (size_t i = 0; recording->times.count == 0 && i < params.count; i++)
        space->axes[space->count++].name = arena_string(&recording->arena, params.names[i]);
    for (size_t i = 0; i < space->count; i++) {
        if (values_find(params.names, params.count, space->axes[i].name) < 0)
            return fault_set(fault, FAULT_BAD_FILE, "it lacks %s", space->axes[i].name);
        point.values[i] = values_get(&params, space->axes[i].name, 0);
        add_value(recording, i, point.values[i]);
    }
    map_put(&recording->times, key_of(recording, &point),
            arena_copy(&recording->arena, &ms, 1, sizeof(ms)));
    recording->fastest = fmin(recording->fastest, ms);
    return 0;
}

static int read_recording(struct recording *recording, struct fault *fault)
{
    for (size_t number = 1; scanf(" ") != EOF && !feof(stdin); number++) {
        json_error_t error;
        json_auto_t *trial = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, &error);

        if (!trial)
            return fault_set(fault, FAULT_BAD_FILE, "variant %zu: %s", number, error.text);
        if (add_trial(recording, trial, fault) < 0)
            return fault_wrap(fault, "variant %zu", number);
    }
    if (isinf(recording->fastest) || recording->space.count == 0)
        return fault_set(fault, FAULT_BAD_FILE, "no variant has \"params\" and an \"ms\"");
    return 0;
}

/* As in a real search, a result comes back only after several more points have been proposed. */
static double count_trials(struct recording *recording, const struct settings *settings,
                           uint64_t seed)
{
    struct search *search = search_new(&recording->space, (enum search_method)settings->method,
                                       seed, identify, recording);
    const size_t in_flight = (size_t)settings->in_flight;
    struct point pending[MOST_IN_FLIGHT];
    size_t proposed = 0, done = 0;
    double ms = INFINITY;

    while (recording->fastest / ms < settings->share) {
        while (proposed < done + in_flight &&
               search_propose(search, &pending[proposed % in_flight]))
            proposed++;
        if (done == proposed)
            break;
        ms = *(const double *)map_get(&recording->times,
                                      key_of(recording, &pending[done % in_flight]));
        search_report(search, &pending[done++ % in_flight], ms);
    }
    search_free(search);
    return recording->fastest / ms < settings->share ? INFINITY : (double)done;
}

static bool read_settings(struct settings *settings, int argc, char **argv)
{
    static const struct option known[] = {
        { "to-share", required_argument, NULL, 't' },  { "seeds", required_argument, NULL, 's' },
        { "in-flight", required_argument, NULL, 'f' }, { "workers", required_argument, NULL, 'w' },
        { "method", required_argument, NULL, 'm' },    { 0 },
    };

    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) >= 0;) {
        settings->is_team |= option == 'w';
        if (option == 't')
            settings->share = strtod(optarg, NULL);
        else if (option == 's')
            settings->seeds = strtod(optarg, NULL);
        else if (option == 'f' || option == 'w')
            settings->in_flight = strtod(optarg, NULL);
        else if (option == 'm')
            settings->method = values_find(search_method_names, SEARCH_METHOD_COUNT, optarg);
        else
            return false;
    }
    return optind == argc && settings->share > 0 && settings->share <= 1 && settings->seeds >= 1 &&
           settings->seeds <= MOST_SEEDS && settings->in_flight >= 1 &&
           settings->in_flight <= MOST_IN_FLIGHT && settings->method >= 0;
}

static void report(struct recording *recording, const struct settings *settings)
{
    const size_t seeds = (size_t)settings->seeds;
    double *counts = memory_new(seeds, sizeof(*counts)), time = 0;

    for (size_t seed = 0; seed < seeds; seed++) {
        counts[seed] = count_trials(recording, settings, seed + 1);
        time += ceil(counts[seed] / settings->in_flight) / (double)seeds;
    }
    printf("%zu variants; %s to %g of the best speed, over %zu seeds:\n", recording->times.count,
           settings->is_team ? "mean time" : "median trials", settings->share, seeds);
    if (settings->is_team)
        printf("%.1f\n", time);
    else
        printf("%.0f\n", ceil(median_of(counts, seeds)));
    free(counts);
}

int main(int argc, char **argv)
{
    struct settings settings = { 0.95, 21, 1, SEARCH_GUIDED, false };
    struct recording recording = { .fastest = INFINITY };
    struct fault fault;
    int r;

    if (!read_settings(&settings, argc, argv)) {
        fputs(usage, stderr);
        return EXIT_MISUSE;
    }
    r = read_recording(&recording, &fault);
    if (r == 0)
        report(&recording, &settings);
    else
        fprintf(stderr, "replay_search: %s\n", fault.message);
    for (size_t i = 0; i < recording.space.count; i++)
        free(recording.listed[i]);
    map_free(&recording.times);
    arena_free(&recording.arena);
    return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
