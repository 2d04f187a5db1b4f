#include "client/paramctl/autotune/answer.h"

#include <string.h>

#include "client/paramctl/autotune/tuning_words.h"
#include "client/paramctl/print.h"
#include "tables/base/document.h"

static void print_text(json_t *answer)
{
    struct grid grid = { .headings = "KERNEL|PARAMETERS|KEY|VERIFIED|ORIGIN|FROM" };
    json_auto_t *config = json_copy(json_object_get(answer, "params"));
    const char *version = document_text(answer, "library_version");
    const json_t *considered = json_object_get(answer, "considered");
    const bool is_launch = json_object_get(answer, "gain");
    json_t *each;
    size_t i;

    json_object_update(config, json_object_get(answer, "labels"));
    print_line(stdout, "%s; %s precision%s%s", document_text(answer, "device"),
               document_text(answer, "precision"), version ? "; Triton " : "", version ?: "");
    grid_add_fields(&grid, answer, "kernel", NULL);
    grid_add(&grid, "%s", show_config(config));
    grid_add(&grid, "%s", show_config(json_object_get(answer, "key")));
    grid_add_fields(&grid, answer, "verified", "origin", "source", NULL);
    grid_print(&grid);
    if (is_launch)
        print_line(stdout, "Gain: %s; at its worst launch: %s", tuning_show_ratio(answer, "gain"),
                   tuning_show_ratio(answer, "worst"));
    if (!considered)
        return;
    puts("\nConfigs considered:");
    grid.headings = is_launch ? "OUTCOME|VERDICT|>TIME|>GAIN|>WORST|PARAMETERS"
                              : "OUTCOME|VERDICT|>TIME|PARAMETERS";
    json_array_foreach(considered, i, each) {
        grid_add_fields(&grid, each, "outcome", "verdict", NULL);
        grid_add(&grid, "%s", show_speed(document_number(each, "ms"), 0, NULL));
        if (is_launch) {
            grid_add(&grid, "%s", tuning_show_ratio(each, "gain"));
            grid_add(&grid, "%s", tuning_show_ratio(each, "worst"));
        }
        grid_add(&grid, "%s", show_config(json_object_get(each, "config")));
    }
    grid_print(&grid);
}

enum exit_code answer_print(const struct invocation *invocation, json_t *answer)
{
    json_t *warning;
    size_t i;

    /* The other formats go to shells and compilers unquoted, and a user chose these names. */
    if (strcmp(invocation->options[OPTION_FORMAT] ?: "text", "text") != 0)
        return misuse("a Triton kernel's answer is shown as text or with --json");
    if (!invocation->options[OPTION_EXPLAIN])
        json_object_del(answer, "considered");
    if (invocation->options[OPTION_JSON])
        print_json(answer);
    else
        print_text(answer);
    json_array_foreach(json_object_get(answer, "warnings"), i, warning)
        note("%s: %s", document_text(answer, "kernel"), json_string_value(warning));
    return EXIT_DONE;
}
