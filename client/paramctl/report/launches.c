#include "client/paramctl/report/launches.h"

#include <sys/param.h>

#include "client/paramctl/autotune/tuning_words.h"
#include "client/paramctl/print.h"
#include "client/paramctl/report/plot.h"
#include "tables/base/document.h"
#include "tables/values/owner.h"

static void write_kernel(FILE *out, const json_t *kernel, double top_share)
{
    const double share = document_number(kernel, "share");
    const double left = share / MAX(document_number(kernel, "gain"), 1);

    html_between(out, "<tr><td><code class=\"config\">", document_text(kernel, "kernel"),
                 "</code><td>");
    html_bar(out, left, "won", share - left, top_share, show_text("%.1f%%", 100 * share));
    fprintf(out, "<td>%s<td%s>%s<td>%s", show_count(document_integer(kernel, "count")),
            left < share ? " class=\"won\"" : "", tuning_show_ratio(kernel, "gain"),
            tuning_show_ratio(kernel, "worst"));
    html_between(out, "<td>", tuning_show_setting(kernel), "\n");
}

void write_launches(FILE *out, const json_t *tuning)
{
    const json_t *kernels = json_object_get(tuning, "kernels");
    json_auto_t *crashes = tuning_list_crashes(tuning);
    json_t *each;
    size_t i;

    html_between(out, "<section><h2><span>", show_list(json_object_get(tuning, "programs"), ", "),
                 " <span class=\"dim\">Triton's launches</span></span>");
    fprintf(out, "<b class=\"won\">%.2f×</b></h2>\n", document_number(tuning, "gain"));
    html_between(out, "<p class=\"dim\">tuned by user ", owner_of(tuning).text, " · ");
    html_between(out, "", show_time((json_int_t)document_number(tuning, "time")), "</p>\n");
    html_between(out, "<p class=\"lead\">", tuning_show_overall(tuning), "</p>\n");
    fputs("<table class=\"configs launches\"><tr><th>Kernel<th>Share of the time, and the part "
          "<span class=\"won\">saved</span><th>Launches<th>Gain<th>Worst<th>Setting\n",
          out);
    json_array_foreach(kernels, i, each)
        write_kernel(out, each, document_number(json_array_get(kernels, 0), "share") ?: 1);
    fputs("</table>\n", out);
    json_array_foreach(crashes, i, each)
        html_between(out, "<p class=\"lost\">", json_string_value(each), "</p>\n");
    fputs("</section>\n", out);
}
