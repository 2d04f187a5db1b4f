#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/formats/readers.h"

#define ENTRY(names, device)                                                                       \
    "DatabaseEntry X = {\"Xdot\", Precision::kSingle, " names "\n"                                 \
    "{{kDeviceTypeGPU, \"AMD\", {\n" device "}}}};"

static int read_bytes(const char *text, size_t size, json_t **tables, struct fault *fault)
{
    char *exact = memcpy(memory_new(size + 1, 1), text, size); /* so that an overrun is seen */
    struct source source = { .path = "/folder/file.cu", .text = exact, .size = size };
    const int r = source_read(&source, fault);

    free(exact);
    *tables = source.tables;
    return r;
}

static void what_is_not_understood_is_refused_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        { ENTRY("{\"A\", \"B\"},", "{\"d\", {1}}"), "line 3: expected 2 numbers" },
        { ENTRY("{\"A\"},", "{\"d\", {1, 0, 2}}"), "line 3: more values than the 1 names" },
        { ENTRY("{\"A\", \"A\"},", "{\"d\", {1, 2}}"), "line 1: a parameter is named twice" },
        { ENTRY("{\"A\"},", "{\"d\", {1.5}}"), "line 3: expected an integer, not '1.5" },
        { ENTRY("{\"A\"},", "{\"d\", {1 + 2}}"), "line 3: expected ',' or '}', not '+'" },
        { ENTRY("{\"A\"},", "{\"d\", {4294967296*4294967296}}"),
          "line 3: the number does not fit" },
        { ENTRY("{\"A\"},", "{\"d\", {WIDE}}"), "line 3: expected 1 numbers" },
        { ENTRY("{\"A\"},", "#if 0\n{\"d\", {1}}\n#endif\n"),
          "line 3: expected a value, not '#if" },
        { ENTRY("{\"A\"},", "{\"d, {1}}\n"), "line 3: a closing quote is missing" },
        { ENTRY("{\"A\"},", "{\"\xff\", {1}}"), "line 3: the text is not UTF-8" },
        { ENTRY("{\"A\"},", "{Name{\"  \"}, {1}}"), "line 3: the device's name is blank" },
        { ENTRY("{\"A\"},", "{kOther, {1}}"), "line 3: expected {device, {parameters}}" },
        { ENTRY("", "{\"d\", {{\"A\", 1}, {\"A\", 2}}}"), "line 3: A is given twice" },
        { ENTRY("", "{\"d\", {{\"A B\", 1}}}"), "'A B' is not a name" },
        { ENTRY("", "{{{{{{{{{{{{{{{{{{{{"), "line 3: braces nest over 16 deep" },
        { "DatabaseEntry X = {\"Xdot\", Precision::kQuad, {}};", "unknown constant kQuad" },
        { "T drtc_n_a100 = {\n{1, 2, 3, 4}};", "line 2: expected a row of 5 integers" },
        { "T drtc_n_z9 = {{1, 2, 3, 4, 5}};", "the architecture of 'z9' is not known" },
        { "T drtc_n_a100 = {};\nT zrtc_n_a100 = {{1}};", "line 2: zrtc_n_a100 is not a known" },
        { "\n// %RANGE% TUNE_A a 1:2\n", "line 2: '1:2' is not start:end:step" },
        { "{\"kernel_family\": \"xfft\"}", "'xfft' is not a tuner that paramd knows" },
        { "{\"format\": 2, \"tables\": []}", "format 2 is newer" },
        { "kernel,precision,params\na/b,,A=1\n", "line 1: no column is named" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *tables = NULL;
        struct fault fault;

        assert_int_equal(read_bytes(cases[i][0], strlen(cases[i][0]), &tables, &fault), -1);
        assert_int_equal(fault.code, FAULT_BAD_FILE);
        if (!strstr(fault.message, cases[i][1]))
            fail_msg("expected '%s' in '%s'", cases[i][1], fault.message);
    }
}

static void code_that_only_mentions_the_tables_is_foreign(void **state)
{
    static const char *const cases[] = {
        "struct DatabaseEntry { int x; };",
        "const std::vector<database::DatabaseEntry> all = {XdotSingle, XdotDouble};",
        "/* DatabaseEntry X = {1}; */ const char *s = \"DatabaseEntry Y = {\"; char c = '{';",
        "auto f() { return gpu ? drtc_n_a100 : drtc_n_v100; }",
        "{\"name\": \"a package\", \"format\": 1}",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *tables = NULL;
        struct fault fault;

        assert_int_equal(read_bytes(cases[i], strlen(cases[i]), &tables, &fault), -1);
        assert_int_equal(fault.code, FAULT_UNSUPPORTED);
    }
}

/* A cut between two of libCEED's arrays cannot be seen, but then each table read is whole. */
static void no_prefix_of_a_file_yields_part_of_a_table(void **state)
{
    static const char *const paths[] = {
        "test/support/samples/named.h",
        "test/support/samples/positional.hpp",
        "test/support/samples/architectures.hpp",
        "test/support/samples/libceed.h",
        "test/support/samples/clblast_xaxpy_32.json",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        json_auto_t *whole = NULL;
        struct fault fault;
        size_t size;
        char *text;

        assert_int_equal(document_read_up_to(paths[i], DOCUMENT_MAX_BYTES, &text, &size, &fault),
                         0);
        assert_int_equal(read_bytes(text, size, &whole, &fault), 0);
        for (size_t cut = 0; cut < size; cut++) {
            json_auto_t *tables = NULL;

            if (read_bytes(text, cut, &tables, &fault) < 0)
                continue;
            for (size_t j = 0; j < json_array_size(tables); j++)
                assert_true(json_equal(json_array_get(tables, j), json_array_get(whole, j)));
        }
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_not_understood_is_refused_with_its_line),
        cmocka_unit_test(code_that_only_mentions_the_tables_is_foreign),
        cmocka_unit_test(no_prefix_of_a_file_yields_part_of_a_table),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
