#include <stdlib.h>
#include <string.h>

#include "tables/description/space.h"
#include "test/unit/unit.h"

static struct arena arena;
static struct space space;
static struct fault fault;

static int parse(const char *text)
{
    arena_free(&arena);
    space.count = 0;
    return space_add_source(&space, text, &arena, &fault);
}

static void assert_variants(const char *text, const char *expected)
{
    char *count;

    assert_int_equal(parse(text), 0);
    count = space_count_variants(&space);
    assert_string_equal(count, expected);
    free(count);
}

TEST(ranges_follow_cub)
{
    static const struct {
        const char *text;
        uint64_t count;
        int64_t last;
    } cases[] = {
        { "// %RANGE% A a 0:10:4", 3, 8 },        { "// %RANGE% A a 5:5:1", 1, 5 },
        { "// %RANGE% A a 5:1:-1", 3, 3 },        { "// %RANGE% A a -16:16:4", 9, 16 },
        { "// %RANGE% A a 1:512:511", 2, 512 },   { "//  %RANGE%  A  a  +1 : 010 :1 \r\n", 10, 10 },
        { "int x; /// %RANGE% A a 1:2:1", 2, 2 }, { "/*\n// // %RANGE% A a 1:2:1\n*/", 2, 2 },
        { "// %VALUES% A a 1, 2,-4", 3, -4 },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(parse(cases[i].text), 0);
        assert_int_equal(space.count, 1);
        assert_int_equal(space.axes[0].count, cases[i].count);
        assert_int_equal(axis_value(&space.axes[0], cases[i].count - 1), cases[i].last);
        assert_ptr_equal(space_find(&space, "A"), space_find(&space, "a"));
    }
}

TEST(prose_and_broken_markers_are_ignored)
{
    assert_int_equal(parse("/* %RANGE% lines declare the axes. */\n"
                           "// %//RANGE//% A a 1:2:1\n// see the `%RANGE%` lines above\n"),
                     0);
    assert_int_equal(space.count, 0);
}

TEST(a_bad_line_is_an_error_with_its_number)
{
    static const char *const cases[] = {
        "\n// %RANGE% A a 1:2:0",
        "\n// %RANGE% A a 1:2",
        "\n// %RANGE% A a 1:2:1 // two",
        "\n// %RANGE% A a 0x1:0x2:1",
        "\n// %RANGE% A 1:2:1",
        "\n/* %RANGE% A a LOW:HIGH:STEP */",
        "\n// %RANGE% A a-b 1:2:1",
        "\n// %VALUES% A a 1,,2",
        "\n// %RANGE% A a 1:99999999999999999999:1",
        "// %RANGE% A a 1:2:1\n// %RANGE% B a 1:2:1",
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(parse(cases[i]), -1);
        assert_memory_equal(fault.message, "line 2: ", strlen("line 2: "));
    }
}

TEST(counts_are_exact_past_64_bits)
{
    assert_variants("// %RANGE% A a 5:1:1\n// %RANGE% B b 1:999:1", "0");
    assert_variants("// %RANGE% A a 1:4294967296:1\n// %RANGE% B b 1:4294967296:1",
                    "18446744073709551616");
    assert_variants(
        "// %RANGE% A a 1:9223372036854775807:1\n// %RANGE% B b 1:9223372036854775807:1\n"
        "// %RANGE% C c 1:10:1",
        "850705917302346158473969077842325012490");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_follow_cub),
        cmocka_unit_test(prose_and_broken_markers_are_ignored),
        cmocka_unit_test(a_bad_line_is_an_error_with_its_number),
        cmocka_unit_test(counts_are_exact_past_64_bits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
