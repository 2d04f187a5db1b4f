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

static void write_call(FILE *out, const json_t *call)
{
    const json_t *applied = json_object_get(call, "row");
    json_t *gain;
    size_t i;

    fputs("<tr><td><code>", out);
    html_text(out, document_text(call, "call") ?: "");
    if (document_integer(call, "count") > 0)
        fprintf(out, "</code><td>%lld<td>", document_integer(call, "count"));
    else
        fputs("</code><td class=\"dim\">probe<td>", out);
    html_number(out, document_number(call, "ms"));
    json_array_foreach(json_object_get(call, "gains"), i, gain)
        write_gain(out, gain, applied && json_integer_value(applied) == (json_int_t)i + 1);
    fputc('\n', out);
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
    json_t *call;
    size_t i;

    if (json_array_size(calls) == 0)
        return;
    fprintf(out,
            "<h3>Gain on each call</h3><p class=\"dim\">Speed against the library's own choice: "
            "mean %.2f×, worst %.2f×. A call gets the shaded row, or else the library's own. "
            "Probes show whether a win carries over to nearby sizes.</p>"
            "<div class=\"wide\"><table class=\"params\"><tr><th>Call<th>Count<th>Library, ms",
            document_number(result, "speedup"), document_number(result, "worst"));
    for (i = 0; i < json_array_size(rows); i++)
        fprintf(out, "<th>Row %zu", i + 1);
    json_array_foreach(calls, i, call)
        write_call(out, call);
    fputs("</table></div>\n", out);
    write_rows(out, rows);
}
