#include "client/paramctl/autotune/entries.h"

#include "client/paramctl/autotune/tuning_words.h"
#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "tables/autotune/question.h"
#include "tables/base/document.h"
#include "tables/formats/autotune_rows.h"
#include "tables/formats/rows.h"

int entries_visit(struct invocation *invocation, item_visitor *visit, void *context,
                  struct fault *fault)
{
    json_auto_t *arguments = NULL;

    if (options_to_filter(invocation, invocation->operands, &arguments, fault) < 0)
        return -1;
    if (remote_list(invocation, "records", arguments, "records", visit, context, fault) == 0)
        return 0;
    return fault->code == FAULT_UNSUPPORTED ? 0 : -1; /* only Triton's kernels have entries */
}

static void sort_by_kind(void *kinds, json_t *entry)
{
    if (!json_object_get(entry, "removed"))
        json_array_append(rows_list_at(kinds, document_text(entry, "kind") ?: ""),
                          json_object_get(entry, "record") ?: json_object_get(entry, "rule"));
}

int entries_export(struct invocation *invocation, json_t **autotune, struct fault *fault)
{
    json_auto_t *arguments = json_pack("{sb}", "own", true), *kinds = json_object();
    json_auto_t *all = NULL, *slots = NULL;
    const char *slot;
    json_t *records;

    if (remote_list(invocation, "records", arguments, "records", sort_by_kind, kinds, fault) < 0)
        return -1;
    json_array_extend(rows_list_at(kinds, "promoted"), rows_list_at(kinds, "own"));
    all = json_pack("{sO sO sO}", "pins", rows_list_at(kinds, "pin"), "bans",
                    rows_list_at(kinds, "ban"), "records", rows_list_at(kinds, "promoted"));
    slots = autotune_rows_by_slot(all);
    /* The caller's own record may be the one that was promoted. */
    json_object_foreach(json_object_get(slots, "records"), slot, records)
        if (json_equal(json_array_get(records, 0), json_array_get(records, 1)))
            json_array_remove(records, 1);
    *autotune = autotune_rows_from_slots(slots);
    return 0;
}

struct grids {
    struct grid records, launches, rules;
    int count;
};

static void add_scope(struct grid *grid, const json_t *item)
{
    grid_add(grid, "%s", show_time((json_int_t)document_number(item, "time")));
    grid_add(grid, "%s", show_user(item));
    grid_add_fields(grid, item, "kernel", "device", "library_version", NULL);
    grid_add(grid, "%s", show_config(json_object_get(item, "key")));
}

static void add_rule(struct grid *grid, const json_t *entry, const json_t *rule)
{
    grid_add(grid, "%s%s", json_object_get(entry, "removed") ? "removed " : "",
             document_text(entry, "kind"));
    add_scope(grid, rule);
    grid_add_fields(grid, rule, "precision", NULL);
    grid_add(grid, "%s", show_config(json_object_get(rule, "params")));
}

static const char *name_check(const json_t *entry)
{
    if (document_flag(entry, "disputed"))
        return "disputed";
    return document_flag(entry, "checked") ? "checked" : "unchecked";
}

static const char *show_wrong(const json_t *entry)
{
    json_auto_t *texts = json_array();
    json_t *config;
    size_t i;

    json_array_foreach(json_object_get(entry, "wrong"), i, config)
        json_array_append_new(texts, json_string(show_config(config)));
    json_array_foreach(json_object_get(entry, "crashed"), i, config)
        json_array_append_new(texts, json_sprintf("%s (crashed)", show_config(config)));
    return show_list(texts, "; ");
}

static void add_record(struct grid *grid, const json_t *entry, const json_t *record)
{
    grid_add_fields(grid, entry, "kind", NULL);
    add_scope(grid, record);
    grid_add(grid, "%.8s", document_text(record, "source"));
    grid_add(grid, "%s", show_config(json_object_get(entry, "winner")));
    if (autotune_is_launch(record)) {
        grid_add(grid, "%s", tuning_show_ratio(entry, "gain"));
        grid_add(grid, "%lld", document_integer(record, "samples"));
    } else {
        grid_add(grid, "%s", show_speed(document_number(entry, "ms"), 0, NULL));
        grid_add(grid, "%s", name_check(entry));
    }
    grid_add(grid, "%s", show_wrong(entry));
}

static void add_entry(void *context, json_t *entry)
{
    const json_t *record = json_object_get(entry, "record");
    struct grids *grids = context;

    if (json_object_get(entry, "rule"))
        add_rule(&grids->rules, entry, json_object_get(entry, "rule"));
    if (record)
        add_record(autotune_is_launch(record) ? &grids->launches : &grids->records, entry, record);
    grids->count++;
}

int entries_print(struct invocation *invocation, struct fault *fault)
{
    struct grids grids = {
        .rules.headings = "RULE|WHEN|USER|KERNEL|DEVICE|TRITON|KEY|PRECISION|PARAMETERS",
        .records.headings =
            "RECORD|WHEN|USER|KERNEL|DEVICE|TRITON|KEY|SOURCE|WINNER|>TIME|OUTPUTS|WRONG",
        .launches.headings =
            "LAUNCHES|WHEN|USER|KERNEL|DEVICE|TRITON|KEY|SOURCE|WINNER|>GAIN|>SAMPLES|WRONG",
    };
    const int r = entries_visit(invocation, add_entry, &grids, fault);
    struct grid *const all[] = { &grids.records, &grids.launches, &grids.rules };
    size_t printed = 0;

    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i]->count && printed++)
            putchar('\n');
        grid_print(all[i]);
    }
    return r < 0 ? -1 : grids.count;
}
