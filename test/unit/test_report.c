#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "client/paramctl/report/page.h"
#include "client/paramctl/report/plot.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/formats/writers.h"

#define MARKUP "<img src=x onerror='go()'>\"&"

static json_t *new_trial(int a, int b, double rate)
{
    return json_pack("{s{si si si} ss sf sf sf}", "params", "A", a, "B", b, "FIXED", 1, "verdict",
                     "passed", "ms", 100 / rate, "rate", rate, "seconds", rate / 10);
}

static json_t *new_failure(const char *verdict, const char *detail)
{
    return json_pack("{s{si} ss ss*}", "params", "A", 9, "verdict", verdict, "detail", detail);
}

/* B matters more than A. Every text that comes from outside is `text`. */
static json_t *new_run(const char *text)
{
    json_t *trials = json_pack("[o o o o o o o o]", new_trial(1, 1, 10), new_trial(2, 1, 12),
                               new_trial(1, 2, 38), new_trial(2, 2, 40), new_failure("wrong", text),
                               new_failure("wrong", NULL), new_failure("build_failed", NULL),
                               new_failure(text, NULL));

    return json_pack("{si ss ss ss ss s{ss ss ss s{si}} s{sb sf sO sO} so}", "job", 7, "device",
                     text, "driver", text, "kernel", text, "precision", text, "started", "runner",
                     text, "backend", text, "unit", text, "shape", text, 5, "result", "improved", 1,
                     "speedup", 4.0, "before", json_array_get(trials, 0), "after",
                     json_array_get(trials, 3), "trials", trials);
}

/* Takes `run`. */
static char *render(json_t *run)
{
    json_auto_t *runs = json_pack("[o]", run);
    char *page = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&page, &size));

    write_report(out, NULL, runs, NULL);
    fclose(out);
    return page;
}

static const char *find(const char *page, const char *text)
{
    if (!strstr(page, text))
        fail_msg("the page lacks '%s'", text);
    return strstr(page, text);
}

static void the_page_shows_gain_effects_and_failures(void **state)
{
    char *page = render(new_run("GB/s"));

    (void)state;
    find(page, "4.00×");
    find(page, "</i>10 GB/s");
    find(page, "</i>40 GB/s");
    assert_true(find(page, "<code>B</code> <span class=\"dim\">70%") <
                find(page, "<code>A</code> <span class=\"dim\">5%"));
    assert_null(strstr(page, "<code>FIXED</code>"));
    find(page, "Gave a wrong result<td><div class=\"bar failed\"><i style=\"width:35.0%\"></i>2<");
    find(page, "Did not compile");
    free(page);
}

static void a_challenger_that_lost_is_not_shown_as_served(void **state)
{
    json_t *run = new_run("GB/s");
    char *page;

    (void)state;
    json_object_set_new(json_object_get(run, "result"), "improved", json_false());
    page = render(run);
    find(page, "no gain");
    find(page, "<th>kept<td>1<td>1<td>1");
    assert_null(strstr(page, "</i>40 GB/s"));
    free(page);
}

static void markup_in_any_name_stays_text(void **state)
{
    char *page = render(new_run(MARKUP));

    (void)state;
    find(page, "&#60;img src=x onerror=&#39;go()&#39;&#62;&#34;&#38;");
    assert_null(strstr(page, "<img"));
    assert_null(strstr(page, "'go()'"));
    free(page);
}

static void a_search_with_little_to_show_has_no_stray_numbers(void **state)
{
    static const char *const runs[] = {
        "{}",
        "{\"trials\": [{\"verdict\": \"crashed\"}]}",
        "{\"trials\": [{\"verdict\": \"passed\", \"ms\": 2}]}",
        "{\"trials\": [{\"verdict\": \"passed\", \"ms\": 0, \"rate\": 0}], \"result\": {}}",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        char *page = render(json_loads(runs[i], 0, NULL));
        const char *body = find(page, "<body>");

        find(body, "</html>");
        assert_null(strstr(body, "nan"));
        assert_null(strstr(body, "inf"));
        free(page);
    }
}

static void axes_end_on_a_round_number(void **state)
{
    static const double cases[][2] = {
        { 0, 1 }, { 0.23, 0.25 }, { 5, 5 }, { 5.1, 6 }, { 2452, 2500 }, { 45800, 50000 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_float_equal(plot_round_up(cases[i][0]), cases[i][1], 1e-4);
}

static json_t *export_t4(const json_t *run)
{
    struct t4_writer writer;
    json_t *trial, *document;
    FILE *file = tmpfile();
    size_t i;

    assert_non_null(file);
    write_t4_begin(&writer, file, run);
    json_array_foreach(json_object_get(run, "trials"), i, trial)
        write_t4_trial(&writer, trial);
    write_t4_end(&writer);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    document = json_loadf(file, 0, NULL);
    fclose(file);
    return document;
}

static void t4_gives_each_verdict_its_word(void **state)
{
    static const char *const words[] = { "correct",     "correct",     "correct", "correct",
                                         "correctness", "correctness", "compile", "runtime" };
    json_auto_t *run = new_run("crashed"), *document = export_t4(run);
    const json_t *results = json_object_get(document, "results");

    (void)state;
    assert_int_equal(json_array_size(results), COUNT_OF(words));
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const json_t *result = json_array_get(results, i);

        assert_string_equal(document_text(result, "invalidity"), words[i]);
        assert_int_equal(document_integer(result, "correctness"), i < 4);
        assert_int_equal(json_array_size(json_object_get(result, "measurements")), i < 4 ? 2 : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_page_shows_gain_effects_and_failures),
        cmocka_unit_test(a_challenger_that_lost_is_not_shown_as_served),
        cmocka_unit_test(markup_in_any_name_stays_text),
        cmocka_unit_test(a_search_with_little_to_show_has_no_stray_numbers),
        cmocka_unit_test(axes_end_on_a_round_number),
        cmocka_unit_test(t4_gives_each_verdict_its_word),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
