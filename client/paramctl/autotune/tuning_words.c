#include "client/paramctl/autotune/tuning_words.h"

#include "client/paramctl/print.h"
#include "tables/base/document.h"

const char *tuning_show_ratio(const json_t *json, const char *field)
{
    const double ratio = document_number(json, field);

    return ratio > 0 ? show_text("%.2f", ratio) : "-";
}

/* Empty unless rounding would change the gain as it is shown. */
static const char *show_rounded_gain(const json_t *totals)
{
    const char *gain = tuning_show_ratio(totals, "rounded_gain");

    if (!json_object_get(totals, "rounded_gain") ||
        strcmp(gain, tuning_show_ratio(totals, "gain")) == 0)
        return "";
    return show_text("; with --allow-rounding: %s", gain);
}

const char *tuning_show_setting(const json_t *kernel)
{
    const json_t *winners = json_object_get(kernel, "winners");
    const json_int_t count = (json_int_t)json_array_size(winners);

    if (count > 0)
        return show_text("%s%s",
                         count == 1 ? show_config(json_array_get(winners, 0))
                                    : show_amount(count, "setting"),
                         show_rounded_gain(kernel));
    if (json_object_get(kernel, "rounded_gain"))
        return show_text("only with --allow-rounding: %s",
                         tuning_show_ratio(kernel, "rounded_gain"));
    return document_text(kernel, "reason");
}

const char *tuning_show_overall(const json_t *tuning)
{
    const double seconds = document_number(tuning, "ms") / 1000;
    const double gain = document_number(tuning, "gain");

    if (seconds == 0)
        return "No time was measured in Triton's kernels.";
    return show_text("Gain over all Triton kernels: %.2f (from %s to %s)%s", gain,
                     show_seconds(seconds), show_seconds(seconds / gain),
                     show_rounded_gain(tuning));
}

json_t *tuning_list_crashes(const json_t *tuning)
{
    const bool resumes = document_flag(tuning, "interrupted");
    json_t *lines = json_array(), *kernel, *setting;
    size_t i, j;

    json_array_foreach(json_object_get(tuning, "kernels"), i, kernel)
        json_array_foreach(json_object_get(kernel, "crashed"), j, setting)
            json_array_append_new(
                lines, json_sprintf("%s crashed or hung with %s, which is never tried again.%s",
                                    document_text(kernel, "kernel"), show_config(setting),
                                    resumes ? " Running the command again resumes." : ""));
    return lines;
}
