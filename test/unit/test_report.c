#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "client/paramctl/report/page.h"
#include "client/paramctl/report/plot.h"
#include "tables/base/memory.h"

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

/* Every text that comes from outside is `text`. */
static json_t *new_bare_run(const char *text)
{
    return json_pack("{si si ss ss ss ss s{ss ss ss ss s{si}}}", "job", 7, "time", 0, "device",
                     text, "driver", text, "kernel", text, "precision", text, "started", "runner",
                     text, "backend", text, "version", text, "unit", text, "shape", "n", 5);
}

/* B matters more than A. */
static json_t *new_run(const char *text)
{
    json_t *trials = json_pack("[o o o o o o o o]", new_trial(1, 1, 10), new_trial(2, 1, 12),
                               new_trial(1, 2, 38), new_trial(2, 2, 40), new_failure("wrong", text),
                               new_failure("wrong", NULL), new_failure("build_failed", NULL),
                               new_failure("crashed", NULL));
    json_t *run = new_bare_run(text);
    json_t *result =
        json_pack("{sb sf s{} sO sO}", "improved", 1, "speedup", 4.0, "params", "before",
                  json_array_get(trials, 0), "after", json_array_get(trials, 3));

    json_object_update(result, json_object_get(run, "started"));
    json_object_update_new(run, json_pack("{so so}", "result", result, "trials", trials));
    return run;
}

/* Takes `run`. */
static char *render(json_t *run)
{
    json_auto_t *runs = json_pack("[o]", run);
    char *page = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&page, &size));

    write_page(out, NULL, runs, NULL);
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
    find(page, "</i>10.0 GB/s");
    find(page, "</i>40.0 GB/s");
    assert_true(find(page, "<code>B</code> <span class=\"dim\">70%") <
                find(page, "<code>A</code> <span class=\"dim\">5%"));
    assert_null(strstr(page, "<code>FIXED</code>"));
    assert_true(find(page, "Gave a wrong result") <
                find(page, "\"failed\" style=\"width:27.5%\"></i>2<"));
    find(page, "Did not compile");
    find(page, "4 of 8 trials failed");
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
    assert_null(strstr(page, "</i>40.0 GB/s"));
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

/* `fields` are JSON, with single quotes. */
static char *render_with(const char *fields, int calls)
{
    json_t *run = new_bare_run("calls");
    char *text = memory_check(strdup(fields));

    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    assert_int_equal(json_object_update_new(run, json_loads(text, 0, NULL)), 0);
    json_object_set_new(json_object_get(run, "started"), "calls", json_integer(calls));
    free(text);
    return render(run);
}

static void a_search_with_little_to_show_has_no_stray_numbers(void **state)
{
    static const char *const runs[] = {
        "{}",
        "{'trials': [{'params': {}, 'verdict': 'crashed'}]}",
        "{'trials': [{'params': {}, 'verdict': 'passed', 'ms': 2}]}",
        "{'trials': [{'params': {}, 'verdict': 'passed', 'ms': 0, 'rate': 0}]}",
    };

    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(runs); i++) {
        char *page = render_with(runs[i / 2], (int)(i % 2));
        const char *body = find(page, "<section id=");

        assert_null(strstr(body, "nan"));
        assert_null(strstr(body, "inf"));
        free(page);
    }
}

/* The second routine has no rows of its own. */
static void calls_lead_with_the_time_saved_and_keep_routines_apart(void **state)
{
    char *page = render_with(
        "{'result': {'improved': true, 'speedup': 2, 'worst': 1,"
        " 'rows': [{'kernel': 'clblast/Xaxpy', 'precision': 'single', 'params': {'WGS': 4}}], "
        "'calls': ["
        " {'call': 'axpy s 100', 'count': 10, 'ms': 4, 'gain': 4, 'row': 1, 'gains': [4]},"
        " {'call': 'axpy s 67', 'count': 0, 'ms': 9, 'gain': 9, 'row': 1, 'gains': [9]},"
        " {'call': 'dot s 100', 'count': 5, 'ms': 2, 'gain': 1, 'gains': [0]}]}}",
        2);
    const char *dot =
        find(page, "<h3>dot, single precision <span class=\"dim\">saves none of 10.0 ms");

    (void)state;
    find(page, "2 calls <span class=\"dim\">axpy, dot<");
    assert_true(find(page, "30.0 ms of 50.0 ms</b> (60%)") < find(page, "4.00×"));
    assert_true(find(page, "4.00×") < find(page, "<details>"));
    assert_true(find(page, "<details>") < find(page, "axpy s 67"));
    assert_true(find(page, "</details>") < dot);
    assert_null(strstr(dot, "<details"));
    free(page);
}

static void a_damaged_search_is_left_out(void **state)
{
    char *page = render_with("{'result': {'improved': 'perhaps'}}", 0);

    (void)state;
    assert_null(strstr(page, "<section"));
    free(page);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_page_shows_gain_effects_and_failures),
        cmocka_unit_test(a_challenger_that_lost_is_not_shown_as_served),
        cmocka_unit_test(markup_in_any_name_stays_text),
        cmocka_unit_test(a_search_with_little_to_show_has_no_stray_numbers),
        cmocka_unit_test(axes_end_on_a_round_number),
        cmocka_unit_test(calls_lead_with_the_time_saved_and_keep_routines_apart),
        cmocka_unit_test(a_damaged_search_is_left_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
