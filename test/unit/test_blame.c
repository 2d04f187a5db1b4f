/* When a timeout is blamed on the parameters. Real runs would take minutes. */
#include <stdio.h>

#include "proto/blame.h"
#include "test/unit/unit.h"

static enum blame_step report(struct blame *blame, enum verdict verdict, const char *phase,
                              double seconds)
{
    struct finding finding = { .verdict = verdict, .phase_seconds = seconds };
    struct fault fault;

    snprintf(finding.phase, sizeof(finding.phase), "%s", phase);
    return blame_advance(blame, &finding, &fault);
}

static enum blame_step time_out_twice(double control_seconds, const char *phase, double seconds)
{
    struct blame blame = { .timeout = 60 };

    assert_int_equal(report(&blame, VERDICT_TIMEOUT, "checking gemm", 50), BLAME_RUN);
    assert_int_equal(blame.control, 1);
    assert_int_equal(report(&blame, VERDICT_PASSED, "checking gemm", control_seconds), BLAME_RUN);
    assert_int_equal(blame.control, 0);
    return report(&blame, VERDICT_TIMEOUT, phase, seconds);
}

TEST(an_endless_phase_is_blamed)
{
    assert_int_equal(time_out_twice(10, "checking gemm", 55), BLAME_SETTLED);
}

TEST(a_phase_that_is_slow_for_the_control_too_is_not)
{
    assert_int_equal(time_out_twice(20, "checking gemm", 55), BLAME_NO_VERDICT);
}

TEST(a_check_that_gets_further_is_not)
{
    assert_int_equal(time_out_twice(1, "checking trsm", 55), BLAME_NO_VERDICT);
}

TEST(a_phase_that_had_only_just_begun_is_not)
{
    assert_int_equal(time_out_twice(0.1, "checking gemm", 2), BLAME_NO_VERDICT);
}

TEST(a_control_that_runs_out_of_time_gives_no_verdict)
{
    struct blame blame = { .timeout = 60 };

    report(&blame, VERDICT_TIMEOUT, "building", 59);
    assert_int_equal(report(&blame, VERDICT_TIMEOUT, "building", 119), BLAME_NO_VERDICT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_endless_phase_is_blamed),
        cmocka_unit_test(a_phase_that_is_slow_for_the_control_too_is_not),
        cmocka_unit_test(a_check_that_gets_further_is_not),
        cmocka_unit_test(a_phase_that_had_only_just_begun_is_not),
        cmocka_unit_test(a_control_that_runs_out_of_time_gives_no_verdict),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
