/* paramctl merge: many nodes' exports as one table file. It needs no daemon. */
#include <string.h>

#include "client/paramctl/output.h"
#include "client/paramctl/print.h"
#include "tables/base/document.h"
#include "tables/formats/autotune_rows.h"
#include "tables/formats/rows.h"
#include "tables/transfer/merge.h"

static void print_candidate(const char *fate, const json_t *candidate)
{
    const json_t *about = json_object_get(candidate, "about");
    const size_t others = json_array_size(json_object_get(candidate, "nodes")) - 1;
    const double ms = document_number(about, "ms"), gain = document_number(candidate, "gain");
    const char *speed =
        show_speed(ms, document_number(about, "rate"), document_text(about, "unit"));

    print_line(stderr, "  %-7s %s  %s on %s%s%s", fate, show_row_params(candidate),
               ms > 0 ? speed : document_text(about, "origin") ?: "stated", document_text(about, "node"),
               others ? show_text("; %s more chose the same", show_count((json_int_t)others)) : "",
               gain > 0 ? show_text(", for a median gain of %.2f", gain) : "");
}

static void print_conflict(const json_t *conflict)
{
    json_t *shape = json_object_get(conflict, "shape"), *candidate;
    size_t i;

    note("conflict: %s on %s, %s precision%s%s", document_text(conflict, "kernel"),
         show_row_devices(conflict), document_text(conflict, "precision") ?: "any",
         shape ? ", at " : "", shape ? show_values(shape) : "");
    print_candidate("kept", json_object_get(conflict, "kept"));
    json_array_foreach(json_object_get(conflict, "dropped"), i, candidate)
        print_candidate("dropped", candidate);
}

static void print_autotune_choice(const char *fate, const json_t *choice)
{
    const json_t *nodes = json_object_get(choice, "nodes");
    const size_t count = json_array_size(nodes);

    print_line(stderr, "  %-7s %s  chosen on %s%s%s%s", fate,
               show_config(json_object_get(choice, "params")),
               json_string_value(json_array_get(nodes, 0)) ?: "no node", count > 1 ? " and " : "",
               count > 1 ? show_amount((json_int_t)count - 1, "other") : "",
               json_object_get(choice, "wrong") ? "; found wrong on another" : "");
}

static void print_autotune_conflict(const json_t *conflict)
{
    json_t *choice;
    size_t i;

    note("conflict: %s%s on %s, key %s", json_object_get(conflict, "source") ? "" : "the pin of ",
         document_text(conflict, "kernel"), document_text(conflict, "device"),
         show_config(json_object_get(conflict, "key")));
    if (json_object_get(conflict, "kept"))
        print_autotune_choice("kept", json_object_get(conflict, "kept"));
    json_array_foreach(json_object_get(conflict, "dropped"), i, choice)
        print_autotune_choice("dropped", choice);
}

/* One node's pin will outrank the whole fleet's winners, which must not come as a surprise. */
static size_t note_pins_and_count(const json_t *document)
{
    const json_t *autotune = json_object_get(document, "triton");
    size_t i, j, count = autotune_rows_count(autotune);
    json_t *table, *row;

    json_array_foreach(json_object_get(document, "tables"), i, table) {
        count += json_array_size(json_object_get(table, "rows"));
        json_array_foreach(json_object_get(table, "rows"), j, row)
            if (rows_is_pin(row))
                note("pinned on %s, and so for every node: %s on %s, %s",
                     document_text(json_object_get(row, "about"), "node"),
                     document_text(table, "kernel"), show_row_devices(row), show_row_params(row));
    }
    json_array_foreach(json_object_get(autotune, "pins"), i, row)
        note("pinned on %s, and so for every node: %s on %s, %s", document_text(row, "node"),
             document_text(row, "kernel"), document_text(row, "device"),
             show_config(json_object_get(row, "params")));
    return count;
}

static void note_left_out(const struct merge *merge)
{
    if (merge->wins_left_out)
        note("left out %s, each beside a kept call of nearly the same sizes and no more gain; all "
             "losses are kept",
             show_amount((json_int_t)merge->wins_left_out, "winning call"));
    if (merge->configs_left_out)
        note("left out %s, for which their Triton records had no room",
             show_amount((json_int_t)merge->configs_left_out, "config"));
}

static int add_operands(struct merge *merge, char **operands, struct fault *fault)
{
    for (; *operands; operands++)
        if (merge_add_path(merge, *operands, fault) < 0)
            return -1;
    /* An empty result would take the fleet's rows away, and a missing mount looks just like this.
     */
    return merge->files ? 0 : fault_set(fault, FAULT_NOT_FOUND, "no .json files to merge");
}

enum exit_code command_merge(struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_OUTPUT];
    const bool as_json = invocation->options[OPTION_JSON];
    json_auto_t *conflicts = json_array(), *document = NULL;
    struct merge merge = { 0 };
    struct fault fault;
    json_t *conflict;
    size_t i;
    int r;

    if (invocation->options[OPTION_USAGE])
        return merge_usage(invocation);
    if (as_json && (!path || strcmp(path, "-") == 0))
        return misuse("--json prints the conflicts, so the table needs --output FILE");
    r = add_operands(&merge, invocation->operands, &fault);
    document = merge_finish(&merge, conflicts);
    if (r < 0)
        return complain(&fault);
    if (json_object_get(document, "delivery"))
        note("delivery is \"%s\" in one of the files, and so for every node",
             document_text(document, "delivery"));
    json_array_foreach(conflicts, i, conflict) {
        if (as_json)
            print_json(conflict);
        else if (json_object_get(conflict, "key"))
            print_autotune_conflict(conflict);
        else
            print_conflict(conflict);
    }
    note("files: %zu, rows read: %zu, rows kept: %zu, conflicts: %zu", merge.files, merge.rows,
         note_pins_and_count(document), json_array_size(conflicts));
    note_left_out(&merge);
    return output_table(document, path);
}
