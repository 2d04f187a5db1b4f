/* Picks each group's finalists. The fastest of many trials is often just lucky, and the search ran
 * beside the compilers, so the leaders are first timed again. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "kernels/base/clock.h"
#include "kernels/workload/timer.h"

enum {
    MOST_LEADERS = 4 * TRIAL_MAX_SETS,
    RUNS_IN_A_RACE = 4,
};

static const double BATCH_MS = 0.5;

/* Loading a program from the driver's cache. */
static const double LOAD_SECONDS = 0.05;

static size_t count_judging(const struct call_group *group)
{
    return MIN(group->count, GROUP_MOST_JUDGING);
}

static size_t most_leaders(const struct call_group *group)
{
    return MIN(TRIAL_MAX_SETS + 4 * group->count, MOST_LEADERS);
}

static double guess_seconds(const struct call_group *group)
{
    double seconds = LOAD_SECONDS;

    for (size_t i = 0; i < count_judging(group); i++)
        seconds += RUNS_IN_A_RACE * timer_round_seconds(&group->calls[i], BATCH_MS);
    return seconds * (double)most_leaders(group);
}

double shortlist_guess_seconds(const struct workload *workload)
{
    const double round_of_builds = 3;
    double seconds = round_of_builds;

    for (size_t i = 0; i < workload->group_count; i++)
        seconds += guess_seconds(&workload->groups[i]);
    return seconds;
}

/* The best at this call of those that are not leaders yet, or NULL. */
static struct candidate *next_best(const struct call_group *group, const struct map *taken,
                                   size_t at)
{
    struct candidate *best = NULL;

    for (size_t i = 0; i < group->candidates.count; i++) {
        struct candidate *each = group->candidates.items[i];

        if (!map_get(taken, (uintptr_t)each) && each->gains[at] > (best ? best->gains[at] : 0))
            best = each;
    }
    return best;
}

/* Those that would be the finalists by the search's times, and then the next best for each call. */
static void find_leaders(const struct call_group *group, struct candidate_list *leaders)
{
    const size_t steering = group_count_steering(group);
    struct map taken = { 0 };

    group_cover(group, &group->candidates, steering, GROUP_MOST_FINALISTS + 4, leaders);
    for (size_t i = 0; i < leaders->count; i++)
        map_put(&taken, (uintptr_t)leaders->items[i], leaders);
    for (size_t turn = 0; turn < MOST_LEADERS && leaders->count < most_leaders(group); turn++) {
        struct candidate *best = next_best(group, &taken, turn % steering);

        if (!best || best->gains[turn % steering] < 1 - SPEEDUP_LEAST_EVIDENCE)
            continue;
        map_put(&taken, (uintptr_t)best, leaders);
        candidate_list_add(leaders, best);
    }
    map_free(&taken);
}

/* Times the leaders from place `first` on. Those that there is no time for are dropped. */
static int time_leaders(struct workload *workload, struct call_group *group,
                        struct candidate_list *leaders, size_t first, double end,
                        struct fault *fault)
{
    size_t done = first;

    while (done < leaders->count && (done == 0 || clock_seconds() < end)) {
        struct race race = {
            .group = group,
            .candidates = leaders->items + done,
            .count = MIN(leaders->count - done, TRIAL_MAX_SETS),
            .batch_ms = BATCH_MS,
        };

        for (size_t i = 0; i < race.count; i++)
            candidate_clear_gains(race.candidates[i], count_judging(group));
        for (size_t at = 0; at < count_judging(group); at++) {
            if (at >= GROUP_MOST_STEERING && clock_seconds() > end)
                break;
            if (timer_race(workload, &race, &group->calls[at], fault) < 0)
                return -1;
            for (size_t i = 0; i < race.count; i++)
                race.candidates[i]->gains[at] = race.speedups[i].ratio;
        }
        done += race.count;
    }
    leaders->count = done;
    return 0;
}

/* The helpers were searched around one variant. This gives the best of them to the other finalists
 * of the same kernel too, as new leaders. */
static void share_helpers(struct call_group *group, struct candidate_list *leaders)
{
    struct candidate_list finalists = { 0 };
    const struct candidate *donor = NULL;

    group_cover(group, leaders, count_judging(group), GROUP_MOST_FINALISTS, &finalists);
    for (size_t i = 0; i < finalists.count && !donor; i++)
        if (finalists.items[i]->has_helpers)
            donor = finalists.items[i];
    for (size_t i = 0; donor && i < finalists.count; i++) {
        struct row_set rows = donor->rows;

        rows.rows[0] = finalists.items[i]->rows.rows[0];
        if (!finalists.items[i]->has_helpers &&
            strcmp(rows.rows->kernel, donor->rows.rows->kernel) == 0)
            candidate_list_add(leaders, group_add_candidate(group, &rows));
    }
    free(finalists.items);
}

static int prebuild_from(struct workload *workload, const struct call_group *group,
                         const struct candidate_list *candidates, size_t first, double end,
                         struct fault *fault)
{
    struct prebuild builds[GROUP_MOST_FINALISTS];
    size_t count = 0;

    for (size_t i = first; i < candidates->count && count < COUNT_OF(builds); i++)
        builds[count++] = (struct prebuild){ group, &candidates->items[i]->rows };
    return timer_prebuild(workload, builds, count, end, fault);
}

static int compare_leaders(struct workload *workload, struct call_group *group,
                           struct candidate_list *leaders, double end, struct fault *fault)
{
    size_t timed;

    find_leaders(group, leaders);
    if (time_leaders(workload, group, leaders, 0, end, fault) < 0)
        return -1;
    timed = leaders->count;
    if (clock_seconds() > end)
        return 0;
    share_helpers(group, leaders);
    if (prebuild_from(workload, group, leaders, timed, end, fault) < 0)
        return -1;
    return time_leaders(workload, group, leaders, timed, end, fault);
}

static int choose_finalists(struct workload *workload, struct call_group *group, double end,
                            struct fault *fault)
{
    struct candidate_list leaders = { 0 };
    const int r = compare_leaders(workload, group, &leaders, end, fault);

    if (r == 0)
        group_cover(group, &leaders, count_judging(group), GROUP_MOST_FINALISTS, &group->finalists);
    /* A finalist's race outranks earlier evidence. Without one, the rows in use are raced instead.
     */
    if (group->finalists.count == 0)
        group_add_rivals(workload, group);
    free(leaders.items);
    return r;
}

int shortlist_run(struct workload *workload, double end, struct fault *fault)
{
    double needed = 0;

    for (size_t i = 0; i < workload->group_count; i++)
        needed += guess_seconds(&workload->groups[i]);
    for (size_t i = 0; i < workload->group_count; i++) {
        const double now = clock_seconds(), own = guess_seconds(&workload->groups[i]);

        if (choose_finalists(workload, &workload->groups[i], now + (end - now) * own / needed,
                             fault) < 0)
            return -1;
        needed -= own;
    }
    return 0;
}
