#include "kernels/trial/race.h"

#include <math.h>

#include "kernels/base/clock.h"
#include "tables/base/median.h"

enum {
    MOST_REPEATS = 200,
};

struct lane {
    double times[RACE_MOST_ROUNDS];
    size_t rounds;
    bool is_decided;
};

/* Every other round runs backwards, so that a steady drift favours no lane. */
static size_t choose_lane(const struct race_rules *rules, size_t count, size_t round, size_t turn)
{
    if (rules->rotates)
        return (round + (round % 2 ? count - turn : turn)) % count;
    return round % 2 ? count - 1 - turn : turn;
}

static bool is_decided(const struct race_rules *rules, const struct lane *first,
                       const struct lane *lane)
{
    const struct speedup speedup = speedup_from_rounds(first->times, lane->times, lane->rounds);
    const double least = 1 + SPEEDUP_LEAST_EVIDENCE;

    if (lane->rounds >= rules->fewest_rounds && speedup.ratio * 1.2 < least)
        return true;
    /* Test for a winner only a few times, since each test adds a chance of a false win. */
    return lane->rounds % SPEEDUP_FEWEST_ROUNDS == 0 &&
           (speedup.ratio <= least || speedup_is_gain(speedup, SPEEDUP_LEAST_EVIDENCE));
}

/* Returns true if any lane is left to race the first. */
static bool drop_decided(const struct race_rules *rules, struct lane *lanes, size_t count)
{
    bool has_undecided = false;

    for (size_t i = 1; i < count; i++) {
        if (!lanes[i].is_decided)
            lanes[i].is_decided = is_decided(rules, lanes, &lanes[i]);
        has_undecided |= !lanes[i].is_decided;
    }
    return has_undecided;
}

int race_run(const struct race_rules *rules, size_t lane_count, race_lane *run, void *context,
             struct trial_reply *reply)
{
    const double end = clock_seconds() + rules->seconds;
    struct lane lanes[1 + TRIAL_MAX_SETS] = { 0 };
    bool is_open = true;

    for (size_t round = 0; round < rules->fewest_rounds ||
                           (is_open && round < rules->most_rounds && clock_seconds() < end);
         round++) {
        for (size_t turn = 0; turn < lane_count; turn++) {
            const size_t i = choose_lane(rules, lane_count, round, turn);

            if (!lanes[i].is_decided && run(context, i, &lanes[i].times[lanes[i].rounds++]) < 0)
                return -1;
        }
        if (rules->drops_decided)
            is_open = drop_decided(rules, lanes, lane_count);
    }
    /* Taking a median sorts the times, so the speedups come first. */
    for (size_t i = 0; i < lane_count; i++)
        reply->speedups[i] = speedup_from_rounds(lanes->times, lanes[i].times, lanes[i].rounds);
    for (size_t i = 0; i < lane_count; i++)
        reply->ms[i] = median_of(lanes[i].times, lanes[i].rounds);
    return 0;
}

size_t race_count_repeats(double batch_ms, double ms)
{
    return (size_t)fmax(fmin(ceil(batch_ms / ms), MOST_REPEATS), 1);
}
