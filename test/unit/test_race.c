/* The order of a race's turns, and when it stops. */
#include <math.h>
#include <string.h>

#include "kernels/trial/race.h"
#include "test/unit/unit.h"

struct track {
    double ms[3]; /* of each lane */
    char turns[3 * RACE_MOST_ROUNDS + 1];
    struct trial_reply reply;
};

static int run_lane(void *context, size_t lane, double *ms)
{
    struct track *track = context;

    track->turns[strlen(track->turns)] = (char)('0' + lane);
    *ms = track->ms[lane];
    return 0;
}

static struct track race(struct race_rules rules, double second_ms, double third_ms)
{
    struct track track = { .ms = { 4, second_ms, third_ms } };

    assert_int_equal(race_run(&rules, COUNT_OF(track.ms), run_lane, &track, &track.reply), 0);
    return track;
}

TEST(every_other_round_runs_backwards_and_the_fewest_outlast_the_time)
{
    const struct track track = race((struct race_rules){ 3, 9, .seconds = 0 }, 2, 8);

    assert_string_equal(track.turns, "012210012");
    assert_true(track.reply.ms[0] == 4 && track.reply.ms[2] == 8);
    assert_true(track.reply.speedups[1].ratio == 2 && track.reply.speedups[2].ratio == 0.5);
}

TEST(with_time_to_spare_it_runs_the_most_rounds)
{
    const struct race_rules rules = { 3, RACE_MOST_ROUNDS, .seconds = INFINITY };

    assert_int_equal(strlen(race(rules, 2, 8).turns), 3 * RACE_MOST_ROUNDS);
}

TEST(a_clear_loser_stops_early_and_a_winner_at_the_first_test)
{
    const struct race_rules rules = { 3, 27, INFINITY, .rotates = true, .drops_decided = true };
    const struct track track = race(rules, 2, 8);

    assert_string_equal(track.turns, "012102201011010011001");
    assert_true(track.reply.speedups[1].ratio == 2 && track.reply.speedups[2].ratio == 0.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_other_round_runs_backwards_and_the_fewest_outlast_the_time),
        cmocka_unit_test(with_time_to_spare_it_runs_the_most_rounds),
        cmocka_unit_test(a_clear_loser_stops_early_and_a_winner_at_the_first_test),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
