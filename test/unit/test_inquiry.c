/* When a timeout is blamed on the parameters. Real runs would take minutes. */
#include <stdio.h>

#include "daemon/jobs/inquiry.h"
#include "test/unit/unit.h"

static enum inquiry_step report(struct inquiry *inquiry, enum verdict verdict, const char *phase,
                                double seconds)
{
    struct finding finding = { .verdict = verdict, .phase_seconds = seconds };
    struct fault fault;

    snprintf(finding.phase, sizeof(finding.phase), "%s", phase);
    return inquiry_advance(inquiry, &finding, 60, &fault);
}

static enum inquiry_step time_out_twice(double control_seconds, const char *phase, double seconds)
{
    struct inquiry inquiry = { 0 };

    assert_int_equal(report(&inquiry, VERDICT_TIMEOUT, "checking gemm", 50), INQUIRY_RUN);
    assert_int_equal(inquiry.control, 1);
    assert_int_equal(report(&inquiry, VERDICT_PASSED, "checking gemm", control_seconds),
                     INQUIRY_RUN);
    assert_int_equal(inquiry.control, 0);
    return report(&inquiry, VERDICT_TIMEOUT, phase, seconds);
}

TEST(an_endless_phase_is_blamed)
{
    assert_int_equal(time_out_twice(10, "checking gemm", 55), INQUIRY_SETTLED);
}

TEST(a_phase_that_is_slow_for_the_control_too_is_not)
{
    assert_int_equal(time_out_twice(20, "checking gemm", 55), INQUIRY_NO_VERDICT);
}

TEST(a_check_that_gets_further_is_not)
{
    assert_int_equal(time_out_twice(1, "checking trsm", 55), INQUIRY_NO_VERDICT);
}

TEST(a_phase_that_had_only_just_begun_is_not)
{
    assert_int_equal(time_out_twice(0.1, "checking gemm", 2), INQUIRY_NO_VERDICT);
}

TEST(a_control_that_runs_out_of_time_ends_the_inquiry)
{
    struct inquiry inquiry = { 0 };

    report(&inquiry, VERDICT_TIMEOUT, "building", 59);
    assert_int_equal(report(&inquiry, VERDICT_TIMEOUT, "building", 119), INQUIRY_NO_VERDICT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_endless_phase_is_blamed),
        cmocka_unit_test(a_phase_that_is_slow_for_the_control_too_is_not),
        cmocka_unit_test(a_check_that_gets_further_is_not),
        cmocka_unit_test(a_phase_that_had_only_just_begun_is_not),
        cmocka_unit_test(a_control_that_runs_out_of_time_ends_the_inquiry),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
