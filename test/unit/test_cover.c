#include "kernels/search/cover.h"
#include "test/unit/unit.h"

static const double weights[] = { 0.5, 0.5 };

/* One bit for each variant that is chosen. */
static unsigned choose(const double (*gains)[2], size_t variant_count, size_t most)
{
    const struct cover_problem problem = { variant_count, 2, *gains, weights, 0.01 };
    size_t chosen[4];
    unsigned bits = 0;

    for (size_t count = cover_choose(&problem, chosen, most); count-- > 0;)
        bits |= 1U << chosen[count];
    return bits;
}

TEST(specialists_replace_the_all_rounder_once_there_is_room)
{
    static const double gains[][2] = { { 2, 0.1 }, { 1.5, 1.5 }, { 0.1, 2 } };

    assert_int_equal(choose(gains, 3, 1), 2);
    assert_int_equal(choose(gains, 3, 2), 1 | 4);
    assert_int_equal(choose(gains, 3, 3), 1 | 4);
}

TEST(a_variant_must_be_worth_its_build)
{
    static const double gains[][2] = { { 0.9, 0 }, { 1.5, 1 }, { 1, 1.01 } };

    assert_int_equal(choose(gains, 1, 4), 0);
    assert_int_equal(choose(gains, 3, 4), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(specialists_replace_the_all_rounder_once_there_is_room),
        cmocka_unit_test(a_variant_must_be_worth_its_build),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
