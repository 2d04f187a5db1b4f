/* The report: one HTML page with no script, which fetches nothing. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "client/paramctl/report/charts.h"
#include "client/paramctl/report/configs.h"
#include "client/paramctl/report/gains.h"
#include "client/paramctl/report/page.h"
#include "client/paramctl/report/plot.h"
#include "tables/base/document.h"
#include "tables/base/embed.h"
#include "tables/base/memory.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"

EMBED(report_css, "client/paramctl/report/page.css");

static void write_values(FILE *out, const char *before, json_t *values, const char *after)
{
    char *text = rows_format_values(values);

    html_between(out, before, text, after);
    free(text);
}

static void write_time(FILE *out, const json_t *run)
{
    const time_t time = (time_t)document_number(run, "time");
    char text[32] = "";
    struct tm fields;

    if (gmtime_r(&time, &fields))
        strftime(text, sizeof(text), "%F %R UTC", &fields);
    fputs(text, out);
}

static void write_subject(FILE *out, const json_t *run)
{
    html_between(out, "", document_text(run, "precision"), " ");
    write_values(out, "<span class=\"shape\">",
                 json_object_get(json_object_get(run, "started"), "shape"), "</span>");
}

static void write_gain(FILE *out, const json_t *run)
{
    const json_t *result = json_object_get(run, "result");

    if (!result || json_object_get(result, "inconclusive") || json_object_get(result, "adopted"))
        html_between(out, "<span class=\"dim\">", document_text(run, "outcome") ?: "unfinished",
                     "</span>");
    else if (!json_is_true(json_object_get(result, "improved")))
        fputs("<span class=\"dim\">no gain</span>", out);
    else if (document_number(result, "speedup") > 0)
        fprintf(out, "<b class=\"won\">%.2f×</b>", document_number(result, "speedup"));
    else
        fputs("<b class=\"won\">new</b>", out);
}

static void write_bar(FILE *out, const struct charted_search *search, const json_t *measured,
                      const char *style)
{
    const double speed = search_speed(search, measured);
    const double top =
        MAX(search_speed(search, search->before), search_speed(search, search->after));

    if (speed <= 0)
        return;
    fprintf(out, "<div class=\"bar %s\"><i style=\"width:%.1f%%\"></i>", style, 70 * speed / top);
    html_number(out, speed);
    html_between(out, " ", search->unit, "</div>");
}

static void write_overview(FILE *out, json_t *runs)
{
    json_t *run;
    size_t i;

    fputs("<section><div class=\"wide\"><table class=\"overview\"><tr><th>Kernel<th>Device"
          "<th>Before and <span class=\"won\">after</span><th>Gain<th>Trials\n",
          out);
    json_array_foreach(runs, i, run) {
        const struct charted_search search = search_of_run(run);

        fprintf(out, "<tr><td><a href=\"#job%lld\">", document_integer(run, "job"));
        html_between(out, "", document_text(run, "kernel"), "</a><br><span class=\"dim\">");
        write_subject(out, run);
        html_between(out, "</span><td>", document_text(run, "device"), "<td>");
        write_bar(out, &search, search.before, "");
        if (search.after != search.before)
            write_bar(out, &search, search.after, "won");
        fputs("<td>", out);
        write_gain(out, run);
        fprintf(out, "<td>%zu\n", json_array_size(search.trials));
    }
    fputs("</table></div></section>\n", out);
}

static void write_facts(FILE *out, const json_t *run, const struct charted_search *search)
{
    const json_t *started = json_object_get(run, "started");
    const json_t *noise = json_object_get(json_object_get(run, "result"), "noise");

    html_between(out, "<p class=\"dim\">", document_text(run, "device"), " · ");
    if (*(document_text(run, "driver") ?: ""))
        html_between(out, "driver ", document_text(run, "driver"), " · ");
    if (started) {
        html_between(out, "", document_text(started, "runner"), " runner on ");
        html_between(out, "", document_text(started, "backend"), " · ");
    }
    fprintf(out, "%zu trial%s in ", json_array_size(search->trials),
            json_array_size(search->trials) == 1 ? "" : "s");
    html_number(out, search->seconds);
    fputs(" s · ", out);
    if (json_is_number(noise))
        fprintf(out, "noise %.1f%% · ", 100 * json_number_value(noise));
    fprintf(out, "job %lld, ", document_integer(run, "job"));
    write_time(out, run);
    fputs("</p>\n", out);
}

static json_t *value_in(const json_t *measured, const char *name)
{
    return json_object_get(json_object_get(measured, "labels"), name)
               ?: json_object_get(json_object_get(measured, "params"), name);
}

/* Values that differ from those in `other` stand out. */
static void write_params_row(FILE *out, const char *title, json_t *names, const json_t *measured,
                             const json_t *other)
{
    const char *name;
    json_t *value;

    fprintf(out, "<tr><th>%s", title);
    json_object_foreach(names, name, value) {
        const json_t *own = value_in(measured, name);
        char *text = rows_format_value(own);
        const bool is_changed = other && !json_equal(own, value_in(other, name));

        fputs(is_changed ? "<td class=\"changed\">" : "<td>", out);
        html_text(out, text);
        free(text);
    }
    fputs("<td>", out);
    if (document_number(measured, "ms") > 0)
        html_number(out, document_number(measured, "ms"));
}

static void write_params(FILE *out, const struct charted_search *search)
{
    json_auto_t *names = json_copy(json_object_get(search->after, "params"));
    const char *name;
    json_t *value;

    if (!names)
        return;
    json_object_update(names, json_object_get(search->after, "labels"));
    fputs("<div class=\"wide\"><table class=\"params\"><tr><td>", out);
    json_object_foreach(names, name, value)
        html_between(out, "<th>", name, "");
    fputs("<th>ms", out);
    if (search->after != search->before && json_object_get(search->before, "params"))
        write_params_row(out, "before", names, search->before, NULL);
    write_params_row(out, search->after == search->before ? "kept" : "after", names, search->after,
                     search->before);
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

static const char *explain_verdict(const char *verdict)
{
    static const char *const meanings[][2] = {
        { "wrong", "Gave a wrong result" },      { "invalid", "Refused by the device or a rule" },
        { "build_failed", "Did not compile" },   { "crashed", "Crashed the worker" },
        { "timeout", "Did not finish in time" },
    };

    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (strcmp(verdict, meanings[i][0]) == 0)
            return meanings[i][1];
    return verdict;
}

static void write_cause(FILE *out, const char *verdict, const json_t *trials, size_t total)
{
    const json_t *first = json_array_get(trials, 0);
    const char *detail = document_text(first, "detail");

    html_between(out, "<tr><td>", explain_verdict(verdict), "");
    fprintf(out, "<td><div class=\"bar failed\"><i style=\"width:%.1f%%\"></i>%zu</div>",
            70.0 * (double)json_array_size(trials) / (double)total, json_array_size(trials));
    write_values(out, "<td><code>", json_object_get(first, "params"), "</code>");
    if (detail)
        html_between(out, "<pre>", detail, "</pre>");
}

static void write_failures(FILE *out, const struct charted_search *search)
{
    json_auto_t *causes = json_object();
    size_t i, failed = 0;
    const char *verdict;
    json_t *each;

    json_array_foreach(search->trials, i, each) {
        if (!trial_has_passed(each)) {
            json_array_append(rows_list_at(causes, document_text(each, "verdict")), each);
            failed++;
        }
    }
    fputs("<h3>Failures</h3>", out);
    if (failed == 0) {
        fputs("<p class=\"dim\">No trial failed.</p>\n", out);
        return;
    }
    fputs("<table class=\"failures\"><tr><th>Cause<th>Trials<th>The first of them", out);
    json_object_foreach(causes, verdict, each)
        write_cause(out, verdict, each, failed);
    fputs("</table>\n", out);
}

static void write_run(FILE *out, json_t *run)
{
    const struct charted_search search = search_of_run(run);

    fprintf(out, "<section id=\"job%lld\"><h2><span>", document_integer(run, "job"));
    html_between(out, "", document_text(run, "kernel"), " <span class=\"dim\">");
    write_subject(out, run);
    fputs("</span></span>", out);
    write_gain(out, run);
    fputs("</h2>\n", out);
    write_facts(out, run, &search);
    if (json_object_get(json_object_get(run, "started"), "calls")) {
        /* Its trials are of several kernels and calls, so no one chart could hold them. */
        write_gains(out, json_object_get(run, "result"));
    } else {
        write_params(out, &search);
        if (search.passed > 0)
            write_charts(out, &search);
    }
    write_failures(out, &search);
    fputs("</section>\n", out);
}

void write_report(FILE *out, const char *node, json_t *runs, const json_t *records)
{
    json_t *run;
    size_t i;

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
    if (json_array_size(runs))
        write_overview(out, runs);
    json_array_foreach(runs, i, run)
        write_run(out, run);
    for (i = json_array_size(records); i-- > 0;)
        write_configs(out, json_array_get(records, i));
    fputs("</body></html>\n", out);
}
