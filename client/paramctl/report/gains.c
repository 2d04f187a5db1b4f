#include "client/paramctl/report/gains.h"

#include <stdlib.h>

#include "client/paramctl/report/plot.h"
#include "tables/base/document.h"
#include "tables/formats/rows.h"

static void write_gain(FILE *out, const json_t *gain, bool is_applied)
{
    const double value = json_number_value(gain);
    const char *style = "dim";

    if (value == 0) {
        fputs("<td>", out);
        return;
    }
    if (value > 1)
        style = is_applied ? "changed" : "won";
    else if (value < 1)
        style = "lost";
    fprintf(out, "<td class=\"%s\">%.2f", style, value);
}

static void write_call(FILE *out, const json_t *call, size_t first_row)
{
    const json_t *gains = json_object_get(call, "gains");

    fputs("<tr><td><code>", out);
    html_text(out, document_text(call, "call") ?: "");
    if (document_integer(call, "count") > 0)
        fprintf(out, "</code><td>%lld<td>", document_integer(call, "count"));
    else
        fputs("</code><td class=\"dim\">probe<td>", out);
    html_number(out, document_number(call, "ms"));
    for (size_t i = first_row; i < json_array_size(gains); i++)
        write_gain(out, json_array_get(gains, i),
                   document_integer(call, "row") == (json_int_t)i + 1);
    fputc('\n', out);
}

static size_t count_gains(const json_t *call)
{
    return json_array_size(json_object_get(call, "gains"));
}

/* Each routine and precision has rows of its own, which come after those of the one before. So a
 * table ends where the number of gains changes. Returns the place of the call after its last. */
static size_t write_table(FILE *out, const json_t *calls, size_t at)
{
    const size_t first_row = at > 0 ? count_gains(json_array_get(calls, at - 1)) : 0;
    const size_t end_row = count_gains(json_array_get(calls, at));

    fputs("<div class=\"wide\"><table class=\"params calls\"><tr><th>Call<th>Count<th>Library, ms",
          out);
    for (size_t i = first_row; i < end_row; i++)
        fprintf(out, "<th>Row %zu", i + 1);
    for (; at < json_array_size(calls) && count_gains(json_array_get(calls, at)) == end_row; at++)
        write_call(out, json_array_get(calls, at), first_row);
    fputs("</table></div>\n", out);
    return at;
}

static void write_row(FILE *out, const char *kernel, json_t *params)
{
    char *text = rows_format_values(params);

    html_text(out, kernel ?: "");
    fputs(" <code>", out);
    html_text(out, text);
    fputs("</code>", out);
    free(text);
}

static void write_rows(FILE *out, const json_t *rows)
{
    json_t *row, *params;
    const char *kernel;
    size_t i;

    fputs("<h3>Rows</h3><ol>", out);
    json_array_foreach(rows, i, row) {
        fputs("<li>", out);
        write_row(out, document_text(row, "kernel"), json_object_get(row, "params"));
        json_object_foreach(json_object_get(row, "with"), kernel, params) {
            fputs("<br><span class=\"dim\">with ", out);
            write_row(out, kernel, params);
            fputs("</span>", out);
        }
    }
    fputs("</ol>\n", out);
}

void write_gains(FILE *out, const json_t *result)
{
    const json_t *calls = json_object_get(result, "calls"), *rows = json_object_get(result, "rows");

    if (json_array_size(calls) == 0)
        return;
    fprintf(out,
            "<h3>Gain on each call</h3><p class=\"dim\">Speed against the library's own choice: "
            "mean %.2f×, worst %.2f×. A call gets the shaded row, or else the library's own. "
            "Probes show whether a win carries over to nearby sizes.</p>",
            document_number(result, "speedup"), document_number(result, "worst"));
    for (size_t at = 0; at < json_array_size(calls);)
        at = write_table(out, calls, at);
    write_rows(out, rows);
}
