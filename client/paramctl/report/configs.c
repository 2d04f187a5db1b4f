#include "client/paramctl/report/configs.h"

#include <math.h>
#include <stdlib.h>

#include "client/paramctl/print.h"
#include "client/paramctl/report/plot.h"
#include "tables/autotune/record.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/values/owner.h"

static void write_heading(FILE *out, const json_t *entry, const json_t *record)
{
    html_between(out, "<h2><span>", document_text(record, "kernel"), " <span class=\"dim\">");
    html_between(out, "", document_text(record, "precision"), "</span></span>");
    if (document_flag(entry, "checked"))
        fputs("<b class=\"won\">checked</b></h2>\n", out);
    else if (document_flag(entry, "disputed"))
        fputs("<b class=\"lost\">disputed</b></h2>\n", out);
    else
        fputs("<span class=\"dim\">unchecked</span></h2>\n", out);
    html_between(out, "<p><code class=\"config\">", show_config(json_object_get(record, "key")),
                 "</code></p>");
    html_between(out, "<p class=\"dim\">", document_text(record, "device"), " · ");
    html_between(out, "Triton ", document_text(record, "library_version"), " · ");
    html_between(out, "source ", document_text(record, "source"), " · ");
    html_between(out, "", document_text(entry, "kind"), " record");
    html_between(out, " of user ", owner_of(record).text, " · tuned in ");
    html_number(out, document_number(record, "seconds"));
    fputs(" s", out);
    if (document_text(record, "note"))
        html_between(out, " · ", document_text(record, "note"), "");
    fputs("</p>\n", out);
}

static int compare_times(const void *left, const void *right)
{
    const struct autotune_outcome *a = left, *b = right;

    if (a->ms != b->ms)
        return a->ms < b->ms ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void write_outcome(FILE *out, const json_t *json, const struct autotune_outcome *outcome,
                          bool is_winner, bool is_banned, double slowest)
{
    json_auto_t *config = autotune_config(json, outcome->index);
    const bool is_bad = outcome->verdict >= AUTOTUNE_FAILED;
    const char *style = is_bad ? "failed" : "";

    html_between(out, "<tr><td><code class=\"config\">", show_config(config), "</code><td>");
    if (isfinite(outcome->ms))
        html_bar(out, 0, is_winner ? "won" : style, outcome->ms, slowest,
                 show_speed(outcome->ms, 0, NULL));
    fprintf(out, "<td%s>%s%s%s\n", is_bad ? " class=\"lost\"" : "",
            autotune_verdict_name(outcome->verdict),
            is_banned ? ", <b class=\"lost\">banned</b>" : "",
            is_winner ? ", <b class=\"won\">winner</b>" : "");
}

static bool is_among(const json_t *places, const struct autotune_outcome *outcome)
{
    for (size_t i = 0; i < json_array_size(places); i++)
        if (json_integer_value(json_array_get(places, i)) == outcome->index)
            return true;
    return false;
}

static void write_outcomes(FILE *out, const json_t *json, const struct autotune_record *record,
                           const json_t *banned)
{
    const struct autotune_outcome *winner = NULL;
    AUTO_FREE struct autotune_outcome *sorted = memory_new(record->count + 1, sizeof(*sorted));
    double slowest = 0;

    for (size_t i = 0; i < record->count; i++) {
        sorted[i] = record->outcomes[i];
        if (isfinite(sorted[i].ms))
            slowest = fmax(slowest, sorted[i].ms);
    }
    qsort(sorted, record->count, sizeof(*sorted), compare_times);
    for (size_t i = 0; i < record->count; i++)
        if (!is_among(banned, &sorted[i]) && autotune_outcome_beats(&sorted[i], winner))
            winner = &sorted[i];
    fputs("<table class=\"configs\"><tr><th>Config<th>Time<th>Outputs\n", out);
    for (size_t i = 0; i < record->count; i++)
        write_outcome(out, json, &sorted[i], winner == &sorted[i], is_among(banned, &sorted[i]),
                      slowest);
    fputs("</table>\n", out);
}

void write_configs(FILE *out, const json_t *entry)
{
    json_t *json = json_object_get(entry, "record");
    struct autotune_record *record;
    struct fault checked_by_daemon;

    if (autotune_record_from_json(&record, json, &checked_by_daemon) < 0)
        return;
    fputs("<section>", out);
    write_heading(out, entry, json);
    write_outcomes(out, json, record, json_object_get(entry, "banned"));
    fputs("</section>\n", out);
    autotune_record_free(record);
}
