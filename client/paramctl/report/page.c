/* The report: one HTML page with no script, which fetches nothing. */
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "client/paramctl/print.h"
#include "client/paramctl/report/charts.h"
#include "client/paramctl/report/configs.h"
#include "client/paramctl/report/gains.h"
#include "client/paramctl/report/launches.h"
#include "client/paramctl/report/page.h"
#include "client/paramctl/report/plot.h"
#include "tables/base/embed.h"
#include "tables/values/typed_value.h"

EMBED(report_css, "client/paramctl/report/page.css");

static void write_subject(FILE *out, const struct search_run *run, const char *between)
{
    const struct workload_result *result = &run->for_calls;
    const struct values *shape = &run->started.search.setting.shape;
    const char *calls = show_amount(run->started.calls, "call");
    json_auto_t *routines = json_object();
    const char *name;
    json_t *value;

    if (!run->started.calls || strchr(run->kernel, '/')) {
        html_between(out, "", run->kernel, between);
        html_between(out, "", run->precision, " ");
        if (run->started.calls || shape->count)
            html_text(out, run->started.calls ? calls : show_variant(shape, NULL));
        return;
    }
    fprintf(out, "Search for %s%s", calls, between);
    for (size_t i = 0; i < result->calls.count; i++)
        json_object_set_new(routines, result->calls.items[i].call.kind.routine->name, json_true());
    between = "";
    json_object_foreach(routines, name, value) {
        fprintf(out, "%s%s", between, name);
        between = ", ";
    }
}

/* Of the two results, one is zeroed. */
static void write_gain(FILE *out, const struct search_run *run)
{
    const struct tune_result *result = &run->at_shape;
    const double speedup = MAX(result->speedup, run->for_calls.speedup);

    if (!run->result || result->inconclusive || run->for_calls.inconclusive || result->adopted)
        html_between(out, "<span class=\"dim\">", run->outcome ?: "unfinished", "</span>");
    else if (!result->improved && !run->for_calls.improved)
        fputs("<span class=\"dim\">no gain</span>", out);
    else if (speedup > 0)
        fprintf(out, "<b class=\"won\">%.2f×</b>", speedup);
    else
        fputs("<b class=\"won\">new</b>", out);
    if (run->withheld)
        fprintf(out, " <b class=\"lost\">%s now withheld</b>", show_amount(run->withheld, "row"));
}

static void write_overview_row(FILE *out, const struct search_run *run, size_t place)
{
    const struct charted_search search = search_of_run(run);
    const double top = MAX(search.before_speed, search.after_speed);

    fprintf(out, "<tr><td><a href=\"#search%zu\">", place);
    write_subject(out, run, "</a><br><span class=\"dim\">");
    html_between(out, "</span><td>", run->device, "<td>");
    if (search.before_speed > 0)
        html_bar(out, search.before_speed, "", 0, top,
                 show_speed(0, search.before_speed, search.unit));
    if (search.after_speed != search.before_speed)
        html_bar(out, 0, "won", search.after_speed, top,
                 show_speed(0, search.after_speed, search.unit));
    fputs("<td>", out);
    write_gain(out, run);
    fprintf(out, "<td>%zu\n", run->trials.count);
}

static void write_facts(FILE *out, const struct search_run *run, double seconds)
{
    const char *inconclusive = run->at_shape.inconclusive ?: run->for_calls.inconclusive;
    const double noise = MAX(run->at_shape.noise, run->for_calls.noise);
    const time_t time = (time_t)run->time;
    char date[32] = "";
    struct tm fields;

    if (gmtime_r(&time, &fields))
        strftime(date, sizeof(date), "%F %R UTC", &fields);
    html_between(out, "<p class=\"dim\">", run->device, " · ");
    if (run->driver && *run->driver)
        html_between(out, "driver ", run->driver, " · ");
    html_between(out, "", run->started.search.setting.runner, " runner on ");
    html_between(out, "", run->started.search.setting.backend, " · ");
    fprintf(out, "%s in %.1f s%s · ", show_amount((json_int_t)run->trials.count, "trial"), seconds,
            run->failed ? "" : ", none failed");
    if (noise > 0)
        fprintf(out, "noise %.1f%% · ", 100 * noise);
    fprintf(out, "job %lld, <time>%s</time></p>\n", (long long)run->job, date);
    if (inconclusive)
        html_between(out, "<p>The search is inconclusive: ", inconclusive, ".</p>\n");
}

/* The parameters by name, each with its label if it has one. */
static json_t *values_of(const struct tune_standing *standing)
{
    json_t *values = values_to_json(&standing->params);

    json_object_update(values, standing->labels);
    return values;
}

/* Values that differ from those in `other` stand out. */
static void write_params_row(FILE *out, const char *title, json_t *names, const json_t *values,
                             const json_t *other, double ms)
{
    const char *name;
    json_t *value;

    fprintf(out, "<tr><th>%s", title);
    json_object_foreach(names, name, value) {
        const json_t *own = json_object_get(values, name);
        AUTO_FREE char *text = typed_value_format(own);
        const bool is_changed =
            json_object_size(other) && !json_equal(own, json_object_get(other, name));

        html_between(out, is_changed ? "<td class=\"changed\">" : "<td>", text, "");
    }
    fputs("<td>", out);
    html_number(out, ms);
}

static void write_params(FILE *out, const struct charted_search *search)
{
    json_auto_t *before = values_of(search->before), *after = values_of(search->after);
    const bool is_kept = search->after == search->before;
    const char *name;
    json_t *value;

    if (json_object_size(after) == 0)
        return;
    fputs("<div class=\"wide\"><table class=\"params\"><tr><td>", out);
    json_object_foreach(after, name, value)
        html_between(out, "<th>", name, "");
    fputs("<th>ms", out);
    if (!is_kept && json_object_size(before))
        write_params_row(out, "before", after, before, NULL, search->before->ms);
    write_params_row(out, is_kept ? "kept" : "after", after, after, before, search->after->ms);
    fputs("</table></div>\n", out);
}

static void write_charts(FILE *out, const struct charted_search *search)
{
    fputs("<div class=\"pair\"><figure><figcaption>Best so far <span class=\"dim\">and every trial;"
          " failed ones lie on the axis</span></figcaption>",
          out);
    chart_progress(out, search);
    fputs("</figure><figure><figcaption>Spread of the trials</figcaption>", out);
    chart_spread(out, search);
    fputs("</figure></div>\n", out);
    if (search->passed < 2)
        return;
    fputs("<h3>Each parameter's effect</h3><p class=\"dim\">Range, quartiles and median of the "
          "trials at each value; <span class=\"won\">the value served</span> is coloured. The "
          "percentage is the gap between the medians, as a share of the top speed. A search "
          "favours what looks fast, so read these as hints.</p><div class=\"effects\">",
          out);
    chart_effects(out, search);
    fputs("</div>\n", out);
}

/* A kernel's author needs them at once, to find a missing constraint. A program's user does not. */
static void write_failures(FILE *out, const struct search_run *run)
{
    static const char *const meanings[VERDICT_COUNT] = {
        [VERDICT_WRONG] = "Gave a wrong result",
        [VERDICT_INVALID] = "Refused by the device or a rule",
        [VERDICT_BUILD_FAILED] = "Did not compile",
        [VERDICT_CRASHED] = "Crashed the worker",
        [VERDICT_TIMEOUT] = "Did not finish in time",
    };

    fprintf(
        out,
        "<details class=\"apart\"%s><summary>%zu of %s failed</summary><table class=\"failures\">"
        "<tr><th>Cause<th>Trials<th>The first of them",
        run->started.calls ? "" : " open", run->failed,
        show_amount((json_int_t)run->trials.count, "trial"));
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        const struct failed_trials *failures = &run->failures[verdict];

        if (!failures->first)
            continue;
        fprintf(out, "<tr><td>%s<td>", meanings[verdict] ?: verdict_names[verdict]);
        html_bar(out, 0, "failed", (double)failures->count, (double)run->failed,
                 show_count((json_int_t)failures->count));
        html_between(out, "<td><code>", search_trial_show(failures->first), "</code>");
        if (failures->first->trial.detail)
            html_between(out, "<pre>", failures->first->trial.detail, "</pre>");
    }
    fputs("</table></details>\n", out);
}

static void write_section(FILE *out, const struct search_run *run, size_t place)
{
    const struct charted_search search = search_of_run(run);

    fprintf(out, "<section id=\"search%zu\"><h2><span>", place);
    write_subject(out, run, " <span class=\"dim\">");
    fputs("</span></span>", out);
    write_gain(out, run);
    fputs("</h2>\n", out);
    write_facts(out, run, search.seconds);
    if (run->for_calls.calls.count) {
        write_gains(out, &run->for_calls);
    } else if (!run->started.calls) {
        write_params(out, &search);
        if (search.passed > 0)
            write_charts(out, &search);
    }
    if (run->failed)
        write_failures(out, run);
    fputs("</section>\n", out);
}

static void write_runs(FILE *out, json_t *list)
{
    AUTO(arena_free) struct arena arena = { 0 };
    struct search_run *runs = arena_new(&arena, json_array_size(list), sizeof(*runs));
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(list); i++)
        count += search_run_read(&runs[count], json_array_get(list, i), &arena);
    if (count > 0) {
        fputs("<section><table class=\"overview\"><tr><th>Search<th>Device"
              "<th>Speed before and <span class=\"won\">after</span><th>Gain<th>Trials\n",
              out);
        for (size_t i = 0; i < count; i++)
            write_overview_row(out, &runs[i], i + 1);
        fputs("</table></section>\n", out);
    }
    for (size_t i = 0; i < count; i++)
        write_section(out, &runs[i], i + 1);
}

void write_page(FILE *out, const char *node, json_t *runs, const json_t *records)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>paramd tuning report</title>\n<style>\n%s</style></head>\n"
            "<body><h1>paramd tuning report</h1>\n",
            report_css);
    if (node)
        html_between(out, "<p>Node ", node, "</p>\n");
    if (json_array_size(runs) + json_array_size(records) == 0)
        fputs("<section><p>Nothing has been tuned yet. <code>paramctl tune DEVICE KERNEL</code> "
              "starts a search.</p></section>\n",
              out);
    write_runs(out, runs);
    for (size_t i = json_array_size(records); i-- > 0;) {
        const json_t *each = json_array_get(records, i);

        (json_object_get(each, "tuning") ? write_launches : write_configs)(out, each);
    }
    fputs("</body></html>\n", out);
}
