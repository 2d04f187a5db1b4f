/* The noise gate, on races whose times are drawn from a seeded generator. */
#include <math.h>

#include "kernels/search/speedup.h"
#include "tables/base/median.h"
#include "tables/base/random.h"
#include "test/unit/unit.h"

enum {
    RACES = 1000,
    MOST_ROUNDS = 101,
};

static const double LEAST_GAIN = 0.01;

struct conditions {
    double true_ratio;
    double jitter; /* each run takes up to this much longer: 0.3 for 30% */
    double drift;  /* likewise for both runs of a round */
    size_t rounds;
};

/* In how many of RACES races the challenger is declared faster. */
static int count_gains(struct conditions conditions)
{
    double incumbent[MOST_ROUNDS], challenger[MOST_ROUNDS];
    struct random random = { 1, 0 };
    int gains = 0;

    for (int race = 0; race < RACES; race++) {
        for (size_t i = 0; i < conditions.rounds; i++) {
            const double load = 1 + conditions.drift * random_fraction(&random);

            incumbent[i] = load * (1 + conditions.jitter * random_fraction(&random));
            challenger[i] = load * (1 + conditions.jitter * random_fraction(&random));
            challenger[i] /= conditions.true_ratio;
        }
        gains += speedup_is_gain(speedup_from_rounds(incumbent, challenger, conditions.rounds),
                                 LEAST_GAIN);
    }
    return gains;
}

TEST(luck_is_not_a_gain)
{
    for (size_t rounds = SPEEDUP_FEWEST_ROUNDS; rounds <= MOST_ROUNDS; rounds += 23) {
        const struct conditions equals = { .true_ratio = 1, .jitter = 1, .rounds = rounds };

        assert_in_range(count_gains(equals), 0, RACES / 100);
    }
}

TEST(a_gain_beyond_the_noise_is_found)
{
    const struct conditions noisy = { .true_ratio = 1.1, .jitter = 0.3, .rounds = MOST_ROUNDS };

    assert_in_range(count_gains(noisy), RACES * 99 / 100, RACES);
}

TEST(a_drift_that_slows_both_runners_hides_nothing)
{
    const struct conditions drifting = { .true_ratio = 1.03, .drift = 5, .rounds = 9 };

    assert_int_equal(count_gains(drifting), RACES);
}

TEST(a_steady_gain_must_exceed_the_least_gain)
{
    assert_int_equal(count_gains((struct conditions){ .true_ratio = 0.5, .rounds = 9 }), 0);
    assert_int_equal(count_gains((struct conditions){ .true_ratio = 1.009, .rounds = 9 }), 0);
    assert_int_equal(count_gains((struct conditions){ .true_ratio = 1.011, .rounds = 9 }), RACES);
}

TEST(an_outlier_moves_the_noise_and_not_the_ratio)
{
    const double incumbent[] = { 2, 2, 2, 2, 2, 2, 2, 2, 200 };
    const double challenger[] = { 4, 1, 1, 1, 1, 1, 1, 1, 1 };
    const struct speedup speedup = speedup_from_rounds(incumbent, challenger, 9);

    assert_true(speedup.ratio == 2 && speedup.noise == 1.5);
    assert_true(speedup_margin(speedup, LEAST_GAIN) == 1.5);
    assert_false(speedup_is_gain(speedup, LEAST_GAIN));
}

TEST(one_round_or_a_time_of_zero_gives_finite_figures)
{
    const double zero = 0, one = 1;

    assert_true(speedup_from_rounds(&zero, &zero, 1).ratio == 1);
    assert_true(isfinite(speedup_from_rounds(&one, &zero, 1).ratio));
    assert_true(speedup_from_rounds(&one, &one, 1).noise == 0);
}

TEST(evidence_has_clear_gains_and_all_losses)
{
    assert_true(speedup_as_evidence((struct speedup){ 1.5, 0.1 }) == 1.5);
    assert_true(speedup_as_evidence((struct speedup){ 1.5, 0.6 }) == 1);
    assert_true(speedup_as_evidence((struct speedup){ 1.02, 0 }) == 1);
    assert_true(speedup_as_evidence((struct speedup){ 0.98, 0 }) == 1);
    assert_true(speedup_as_evidence((struct speedup){ 0.5, 0.6 }) == 0.5);
}

TEST(medians)
{
    assert_true(median_of((double[]){ 9, 1, 2 }, 3) == 2);
    assert_true(median_of((double[]){ 9, 1, 2, 4 }, 4) == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(luck_is_not_a_gain),
        cmocka_unit_test(a_gain_beyond_the_noise_is_found),
        cmocka_unit_test(a_drift_that_slows_both_runners_hides_nothing),
        cmocka_unit_test(a_steady_gain_must_exceed_the_least_gain),
        cmocka_unit_test(an_outlier_moves_the_noise_and_not_the_ratio),
        cmocka_unit_test(one_round_or_a_time_of_zero_gives_finite_figures),
        cmocka_unit_test(evidence_has_clear_gains_and_all_losses),
        cmocka_unit_test(medians),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
