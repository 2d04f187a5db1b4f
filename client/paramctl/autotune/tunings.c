#include "client/paramctl/autotune/tunings.h"

#include "client/paramctl/autotune/tuning_words.h"
#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"

int tunings_list_latest(struct invocation *invocation, json_t *list, struct fault *fault)
{
    json_auto_t *arguments = NULL, *result = NULL;

    if (options_to_filter(invocation, invocation->operands, &arguments, fault) < 0)
        return -1;
    if (remote_ask(invocation, "tunings", arguments, &result, fault) < 0)
        return fault->code == FAULT_UNSUPPORTED ? 0 : -1; /* the kernel is not Triton's */
    json_array_extend(list, json_object_get(result, "tunings"));
    return 0;
}

static void print_table(const json_t *tuning)
{
    struct grid grid = { .headings = "KERNEL|>SHARE|>LAUNCHES|>GAIN|>WORST|SETTING" };
    json_auto_t *crashes = tuning_list_crashes(tuning);
    json_t *each;
    size_t i;

    json_array_foreach(json_object_get(tuning, "kernels"), i, each) {
        grid_add_fields(&grid, each, "kernel", NULL);
        grid_add(&grid, "%.1f%%", 100 * document_number(each, "share"));
        grid_add(&grid, "%s", show_count(document_integer(each, "count")));
        grid_add(&grid, "%s", tuning_show_ratio(each, "gain"));
        grid_add(&grid, "%s", tuning_show_ratio(each, "worst"));
        grid_add(&grid, "%s", tuning_show_setting(each));
    }
    grid_print(&grid);
    print_line(stdout, "%s", tuning_show_overall(tuning));
    json_array_foreach(crashes, i, each)
        print_line(stdout, "%s", json_string_value(each));
}

int tunings_print(struct invocation *invocation, const char *id, struct fault *fault)
{
    json_auto_t *arguments = json_pack("{ss}", "name", id), *result = NULL;
    json_t *tuning;

    if (remote_ask(invocation, "tunings", arguments, &result, fault) < 0)
        return -1;
    tuning = json_array_get(json_object_get(result, "tunings"), 0);
    if (!tuning)
        return 0;
    if (invocation->options[OPTION_JSON])
        print_json(tuning);
    else
        print_table(tuning);
    if (document_text(result, "withheld"))
        note("no winner is applied while %s", document_text(result, "withheld"));
    return 1;
}
