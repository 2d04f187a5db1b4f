#include "client/paramctl/report/gains.h"

#include <sys/param.h>

#include "client/paramctl/print.h"
#include "client/paramctl/report/plot.h"

/* Neighbouring calls of a result. Its races at odd sizes have no count, and add nothing. */
struct call_span {
    const struct raced_call *first, *end;
    double ms, saved_ms;         /* in all, going by the library's own rows */
    double top_gain, longest_ms; /* of any one call */
};

static double total_ms(const struct raced_call *raced)
{
    return (double)raced->count * raced->ms;
}

static double saved_ms(const struct raced_call *raced)
{
    return raced->gain > 1 ? total_ms(raced) * (1 - 1 / raced->gain) : 0;
}

static struct call_span add_up(const struct raced_call *first, const struct raced_call *end)
{
    struct call_span span = { first, end, .top_gain = 1 };

    for (const struct raced_call *each = first; each < end; each++) {
        if (each->count == 0)
            continue;
        span.ms += total_ms(each);
        span.saved_ms += saved_ms(each);
        span.top_gain = MAX(span.top_gain, each->gain);
        span.longest_ms = MAX(span.longest_ms, total_ms(each));
    }
    return span;
}

static const char *show_saving(double saved, double ms)
{
    const char *whole = show_seconds(ms / 1000);

    if (saved > 0)
        return show_text("%s of %s", show_seconds(saved / 1000), whole);
    return show_text("none of %s", whole);
}

static void write_picture(FILE *out, const struct call_span *routine, const struct call_span *all)
{
    char text[CALL_TEXT_BYTES];

    fputs("<div class=\"gains\"><b>Call</b><b>Gain over the library</b><b>Time saved</b>\n", out);
    for (const struct raced_call *each = routine->first; each < routine->end; each++) {
        if (each->count == 0)
            continue;
        html_between(out, "<span><code>", routine_call_format(&each->call, text), "</code>");
        fprintf(out, " <small class=\"dim\">× %s</small></span>", show_count(each->count));
        html_bar(out, 1, "won", MAX(each->gain - 1, 0), all->top_gain,
                 each->row ? show_text("%.2f×", each->gain) : "no gain");
        html_bar(out, total_ms(each) - saved_ms(each), "won", saved_ms(each), all->longest_ms,
                 show_saving(saved_ms(each), total_ms(each)));
        fputc('\n', out);
    }
    fputs("</div>", out);
}

static void write_race(FILE *out, const struct raced_call *raced, size_t first_row)
{
    char text[CALL_TEXT_BYTES];

    html_between(out, "<tr><td><code>", routine_call_format(&raced->call, text), "</code>");
    fprintf(out, "<td>%s<td>", raced->count ? show_count(raced->count) : "nearby");
    html_number(out, raced->ms);
    for (size_t i = first_row; i < raced->gains.count; i++) {
        const double gain = raced->gains.items[i];
        const char *style = gain > 1 ? "won" : "dim";

        if (raced->row == (int64_t)i + 1)
            style = "changed";
        else if (gain > 0 && gain < 1)
            style = "lost";
        fprintf(out, "<td class=\"%s\">%s", style, gain > 0 ? show_text("%.2f", gain) : "–");
    }
    fputc('\n', out);
}

static void write_row(FILE *out, const char *before, const char *kernel,
                      const struct values *params)
{
    html_between(out, before, kernel, " ");
    html_between(out, "<code>", show_variant(params, NULL), "</code>");
}

/* A routine's rows are those from `first_row` up to `end_row`. */
static void write_races(FILE *out, const struct workload_result *result,
                        const struct call_span *routine, size_t first_row, size_t end_row)
{
    fputs("<details><summary>Every race, and the rows</summary><p class=\"dim\">Each row's speed "
          "against the library's own choice. A call gets the shaded row, or else the library's. "
          "Races at nearby sizes show whether a win carries over.</p><div class=\"wide\">"
          "<table class=\"params calls\"><tr><th>Call<th>Count<th>Library, ms",
          out);
    for (size_t i = first_row; i < end_row; i++)
        fprintf(out, "<th>Row %zu", i + 1);
    for (const struct raced_call *each = routine->first; each < routine->end; each++)
        write_race(out, each, first_row);
    fprintf(out, "</table></div><ol start=\"%zu\">", first_row + 1);
    for (size_t i = first_row; i < end_row; i++) {
        const struct finalist *row = &result->rows.items[i];

        write_row(out, "<li>", row->kernel, &row->params);
        for (size_t j = 0; j < row->with.count; j++)
            write_row(out, "<br>with ", row->with.rows[j].kernel, &row->with.rows[j].params);
    }
    fputs("</ol></details>\n", out);
}

static struct call_span find_routine(const struct raced_call *first,
                                     const struct raced_call *last_end)
{
    const struct raced_call *end = first;

    while (end < last_end && end->call.kind.routine == first->call.kind.routine &&
           end->call.kind.precision == first->call.kind.precision)
        end++;
    return add_up(first, end);
}

/* Each routine and precision has its calls together, and its rows after those of the one before. */
void write_gains(FILE *out, const struct workload_result *result)
{
    const struct call_span all =
        add_up(result->calls.items, result->calls.items + result->calls.count);
    size_t first_row = 0;

    if (all.saved_ms > 0)
        fprintf(out,
                "<p class=\"lead\">Saves <b class=\"won\">%s</b> (%.0f%%) in these calls. The "
                "geometric mean of their gains is %.2f×, and the least is %.2f×.</p>\n",
                show_saving(all.saved_ms, all.ms), 100 * all.saved_ms / all.ms, result->speedup,
                result->worst);
    if (result->unmeasured)
        fprintf(out, "<p>%s could not be measured.</p>", show_amount(result->unmeasured, "call"));
    for (const struct raced_call *first = all.first; first < all.end;) {
        const struct call_span routine = find_routine(first, all.end);
        const size_t end_row = MIN(first->gains.count, result->rows.count);

        fprintf(out, "<h3>%s, %s precision <span class=\"dim\">saves %s</span></h3>",
                first->call.kind.routine->name, precision_name(first->call.kind.precision),
                show_saving(routine.saved_ms, routine.ms));
        write_picture(out, &routine, &all);
        if (end_row > first_row)
            write_races(out, result, &routine, first_row, end_row);
        first_row = end_row;
        first = routine.end;
    }
}
