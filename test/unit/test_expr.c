#include <string.h>

#include "tables/description/expr.h"
#include "test/unit/unit.h"

static const char *const names[] = { "a", "zero", "least" };
static const int64_t variables[] = { 7, 0, INT64_MIN };
static struct fault fault;

/* -1 if it does not parse, and 0 if it has no value. */
static int run(const char *text, int64_t *value)
{
    struct arena arena = { 0 };
    const struct expr *expr;
    int r = expr_parse(&expr, text, names, COUNT_OF(names), NULL, &arena, &fault);

    if (r == 0)
        r = expr_evaluate(expr, variables, value);
    arena_free(&arena);
    return r;
}

TEST(values_follow_c_but_comparisons_chain)
{
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {
        { "1 + 2 * 3", 7 },
        { "(1 + 2) * 3", 9 },
        { "20 - 5 - 3", 12 },
        { "-a / 2", -3 },
        { "a % 4", 3 },
        { "1 << 2 + 1", 8 },
        { "a >> 1", 3 },
        { "a < 8 == 1", 1 },
        { "1 <= a <= 6", 0 },
        { "1 <= a <= 7", 1 },
        { "9 > a > 2", 1 },
        { "1 < 2 < a < 5", 0 },
        { "a == 7 == 7", 1 },
        { "(1 <= a) <= 6", 1 },
        { "1 < 2 && 3 < a + 1 < 8", 0 },
        { "0 < zero < a / zero", 0 },
        { "!a || a >= 8", 0 },
        { "a && 5", 1 },
        { "0 ? 1 : 0 ? 2 : 3", 3 },
        { " min(a, 3) * max(a, 3) ", 21 },
        { "ceil_div(a, 2)", 4 },
        { "ceil_div(-a, 2)", -3 },
        { "round_up(a, 4)", 8 },
        { "round_up(8, 4)", 8 },
        { "is_pow2(64)", 1 },
        { "is_pow2(0)", 0 },
        { "010", 10 },
        { "zero && a / zero", 0 },
        { "zero ? a / zero : 5", 5 },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t value = -99;

        assert_int_equal(run(cases[i].text, &value), 1);
        assert_int_equal(value, cases[i].value);
    }
}

TEST(overflow_and_division_by_zero_have_no_value)
{
    static const char *const cases[] = {
        "a / zero", "a % zero", "least / -1", "least % -1", "-least",
        "a << 62",  "a << -1",  "a >> 64",    "least * 2",  "round_up(9223372036854775807, 2)",
    };
    int64_t value;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(run(cases[i], &value), 0);
}

TEST(mistakes_are_named)
{
    static const char *const cases[][2] = {
        { "", "expected a number" },         { "a +", "at character 4" },
        { "b", "unknown name 'b'" },         { "(a", "expected ')'" },
        { "a = 1", "expected an operator" }, { "min(a)", "expected ','" },
        { "a ? 1", "expected ':'" },         { "99999999999999999999", "below 2^63" },
    };
    int64_t value;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(run(cases[i][0], &value), -1);
        assert_non_null(strstr(fault.message, cases[i][1]));
    }
}

TEST(nesting_is_bounded)
{
    static char text[100000];
    int64_t value;

    memset(text, '(', sizeof(text) - 1);
    assert_int_equal(run(text, &value), -1);
    assert_non_null(strstr(fault.message, "so long an expression"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_follow_c_but_comparisons_chain),
        cmocka_unit_test(overflow_and_division_by_zero_have_no_value),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(nesting_is_bounded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
