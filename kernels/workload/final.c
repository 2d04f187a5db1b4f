/* Checks the finalists, and races them against the library's own choice at every call. What is
 * measured here becomes their evidence. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "kernels/base/clock.h"
#include "kernels/workload/timer.h"

enum {
    MOST_CALLS_WITH_ODD_SIZES = 128, /* a larger group's calls are near enough to each other */
    RUNS_IN_A_RACE = 56,             /* as a rule, since clear losers drop out early */
};

static const double SHORTEST_BATCH_MS = 0.3, LONGEST_BATCH_MS = 2;
static const double ROUTINE_CHECK_SECONDS = 0.4, CALL_CHECK_SECONDS = 0.02;

struct final {
    struct workload *workload;
    struct call_group *group;
    struct race race;
    struct workload_call *raced; /* the calls so far, each followed by its race at odd sizes */
    size_t raced_count;
    struct map checked; /* pairs of one of those and a finalist */
};

static double guess_race_seconds(const struct call_group *group, double batch_ms)
{
    const double with_odd_sizes = group->count <= MOST_CALLS_WITH_ODD_SIZES ? 1.7 : 1;
    double seconds = 0;

    for (size_t i = 0; i < group->count; i++)
        seconds +=
            RUNS_IN_A_RACE * timer_round_seconds(&group->calls[i], batch_ms) + CALL_CHECK_SECONDS;
    return seconds * with_odd_sizes;
}

static double guess_seconds(const struct call_group *group)
{
    const size_t finalists = MIN(group->count + 1, GROUP_MOST_FINALISTS);

    return (double)finalists * ROUTINE_CHECK_SECONDS + guess_race_seconds(group, SHORTEST_BATCH_MS);
}

double final_guess_seconds(const struct workload *workload)
{
    double seconds = 0;

    for (size_t i = 0; i < workload->group_count; i++)
        seconds += guess_seconds(&workload->groups[i]);
    return seconds;
}

/* Longer batches are less noisy, if there is time for them. */
static double choose_batch_ms(const struct call_group *group, double seconds)
{
    double batch_ms = LONGEST_BATCH_MS;

    while (batch_ms > SHORTEST_BATCH_MS && 1.5 * guess_race_seconds(group, batch_ms) > seconds)
        batch_ms /= 1.5;
    return batch_ms;
}

/* Builds the finalists that calls get now. The others were built during the search. */
static int build_rivals(struct final *final, double end, struct fault *fault)
{
    const struct candidate_list *finalists = &final->group->finalists;
    struct prebuild builds[GROUP_MOST_FINALISTS];
    size_t count = 0;

    for (size_t i = 0; i < finalists->count; i++)
        if (finalists->items[i]->is_rival)
            builds[count++] = (struct prebuild){ final->group, &finalists->items[i]->rows };
    return timer_prebuild(final->workload, builds, count, end, fault);
}

/* Drops those that fail. Once one has passed, also those that there is no time for. */
static int check_routine(struct final *final, double end, struct fault *fault)
{
    struct candidate_list *finalists = &final->group->finalists;
    bool has_passed = false;
    size_t kept = 0;

    for (size_t i = 0; i < finalists->count && (!has_passed || clock_seconds() < end); i++) {
        struct candidate *candidate = finalists->items[i];

        if (timer_check(final->workload, final->group, candidate, STEP_VERIFY, final->group->calls,
                        fault) < 0)
            return -1;
        has_passed |= !candidate->has_failed && !candidate->is_rival;
        if (!candidate->has_failed)
            finalists->items[kept++] = candidate;
    }
    finalists->count = kept;
    return 0;
}

/* Checks the results of the finalist that the call would get, and if it fails, of the next. */
static int check_winner(struct final *final, size_t at, struct fault *fault)
{
    int winner;

    while ((winner = group_find_winner(final->group, at)) >= 0) {
        struct candidate *candidate = final->group->finalists.items[winner];

        if (map_put(&final->checked, key_add_number((uintptr_t)candidate, at), candidate))
            break;
        if (timer_check(final->workload, final->group, candidate, STEP_CHECK, &final->raced[at],
                        fault) < 0)
            return -1;
    }
    return 0;
}

static int race_call(struct final *final, const struct workload_call *call, bool *is_won,
                     struct fault *fault)
{
    const size_t at = final->raced_count;
    struct race *race = &final->race;
    int winner;

    *is_won = false;
    if (timer_race(final->workload, race, call, fault) < 0)
        return -1;
    if (race->own_ms == 0)
        return 0;
    final->raced[final->raced_count++] = *call;
    final->raced[at].ms = race->own_ms;
    for (size_t i = 0; i < race->count; i++)
        race->candidates[i]->gains[at] = speedup_as_evidence(race->speedups[i]);
    winner = group_find_winner(final->group, at);
    *is_won = winner >= 0;
    if (*is_won) {
        final->group->noise_sum += race->speedups[winner].noise;
        final->group->win_count++;
    }
    return check_winner(final, at, fault);
}

static bool has_call(const struct workload_call *calls, size_t count,
                     const struct routine_call *call)
{
    for (size_t i = 0; i < count; i++)
        if (routine_call_key(&calls[i].call) == routine_call_key(call))
            return true;
    return false;
}

/* Races a won call again at odd sizes. A gain that came only from whole tiles is lost there, which
 * keeps it from carrying over to other sizes. */
static int race_odd_sizes(struct final *final, const struct workload_call *won, struct fault *fault)
{
    struct workload_call odd = { .call = won->call, .ms = won->ms };
    bool is_won;

    for (size_t i = 0; i < routine_size_count(won->call.kind.routine); i++)
        odd.call.sizes[i] = (uint32_t)((uint64_t)won->call.sizes[i] * 2 / 3) | 1;
    if (has_call(final->group->calls, final->group->count, &odd.call) ||
        has_call(final->raced, final->raced_count, &odd.call))
        return 0;
    return race_call(final, &odd, &is_won, fault);
}

static int race_calls(struct final *final, double end, struct fault *fault)
{
    struct call_group *group = final->group;

    final->race = (struct race){
        .group = group,
        .candidates = group->finalists.items,
        .count = group->finalists.count,
        .batch_ms = choose_batch_ms(group, end - clock_seconds()),
        .is_final = true,
    };
    for (size_t i = 0; i < group->finalists.count; i++)
        candidate_clear_gains(group->finalists.items[i], 2 * group->count);
    for (size_t i = 0; i < group->count && (i == 0 || clock_seconds() < end); i++) {
        bool is_won;

        if (race_call(final, &group->calls[i], &is_won, fault) < 0 ||
            (is_won && group->count <= MOST_CALLS_WITH_ODD_SIZES &&
             race_odd_sizes(final, &group->calls[i], fault) < 0))
            return -1;
    }
    return 0;
}

/* A row cannot be stored without a race, and the time may have run out before its calls came. */
static bool was_raced(const struct call_group *group, const struct candidate *candidate)
{
    for (size_t at = 0; at < group->count; at++)
        if (candidate->gains[at] > 0)
            return true;
    return false;
}

/* Keeps the finalists that are worth their builds, the most useful first, and then the rivals. */
static void keep_useful(struct call_group *group)
{
    struct candidate_list kept = { 0 };

    group_cover(group, &group->finalists, group->count, GROUP_MOST_FINALISTS, &kept);
    for (size_t i = 0; i < group->finalists.count; i++)
        if (group->finalists.items[i]->is_rival && !group->finalists.items[i]->has_failed &&
            was_raced(group, group->finalists.items[i]))
            candidate_list_add(&kept, group->finalists.items[i]);
    free(group->finalists.items);
    group->finalists = kept;
}

/* A call whose winner is dropped goes to another, which must be checked there too, and may fail. */
static int prune(struct final *final, struct fault *fault)
{
    size_t checks;

    do {
        checks = final->checked.count;
        keep_useful(final->group);
        for (size_t at = 0; at < final->raced_count; at++)
            if (check_winner(final, at, fault) < 0)
                return -1;
    } while (final->checked.count > checks);
    return 0;
}

static int run_group(struct workload *workload, struct call_group *group, double end,
                     struct fault *fault)
{
    const double checks_end = (clock_seconds() + end) / 2;
    struct final final = {
        .workload = workload,
        .group = group,
        .raced = memory_new(2 * group->count, sizeof(*final.raced)),
    };
    int r = build_rivals(&final, checks_end, fault) ?: check_routine(&final, checks_end, fault);

    if (r == 0)
        r = race_calls(&final, end, fault);
    free(group->calls);
    group->calls = final.raced;
    group->count = final.raced_count;
    if (r == 0)
        r = prune(&final, fault);
    map_free(&final.checked);
    return r;
}

/* If no finalist is left, races the rows that the calls get now. They would otherwise keep rows
 * that were never raced at them. */
static int race_carried(struct workload *workload, struct call_group *group, double end,
                        struct fault *fault)
{
    size_t kept = 0;

    if (group->finalists.count > 0 || group->count == 0)
        return 0;
    group_add_rivals(workload, group);
    if (group->finalists.count == 0)
        return 0;
    for (size_t i = 0; i < group->count; i++)
        if (group->calls[i].count > 0)
            group->calls[kept++] = group->calls[i];
    group->count = kept;
    return run_group(workload, group, end, fault);
}

int final_run(struct workload *workload, double end, struct fault *fault)
{
    double needed = final_guess_seconds(workload);

    for (size_t i = 0; i < workload->group_count; i++) {
        const double now = clock_seconds(), own = guess_seconds(&workload->groups[i]);
        const double own_end = now + (end - now) * own / needed;

        if (run_group(workload, &workload->groups[i], own_end, fault) < 0 ||
            race_carried(workload, &workload->groups[i], own_end, fault) < 0)
            return -1;
        needed -= own;
    }
    return 0;
}
