/* paramctl pin, unpin, revert and history */
#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"
#include "tables/values.h"

static bool has_text(const json_t *object, const char *field, const char *text)
{
    return strcmp(document_text(object, field) ?: "", text) == 0;
}

static void print_entry(json_t *entry)
{
    const json_t *row = json_object_get(entry, "row");
    const char *what = has_text(entry, "origin", "pinned") ? "pin" : "winner";
    json_t *shape = json_object_get(row, "shape");

    print_line(stdout, "%s the %s of %s for %s, %s precision%s%s: %s",
               has_text(entry, "action", "remove")   ? "Removed"
               : has_text(entry, "action", "revert") ? "Restored"
                                                     : "Set",
               what, document_text(entry, "kernel"), show_row_devices(row),
               document_text(row, "precision"), shape ? ", near " : "",
               shape ? show_values(shape) : "", show_values(json_object_get(row, "params")));
    if (json_is_false(json_object_get(entry, "device_known")))
        note("no table knew the device '%s' until now; check its spelling",
             document_text(row, "device"));
}

enum exit_code command_pin(struct invocation *invocation)
{
    json_auto_t *arguments = NULL, *params = NULL, *words = json_array();
    char **operands = invocation->operands;
    struct fault fault;

    /* So that parameters can be pasted as `lookup` prints them, with spaces between. */
    for (char **word = operands + 2; *word; word++)
        json_array_append_new(words, json_string_nocheck(*word));
    if (options_to_arguments(invocation, operands[0], operands[1], &arguments, &fault) < 0 ||
        values_parse(show_list(words, " "), &params, &fault) < 0)
        return complain(&fault);
    json_object_set(arguments, "params", params);
    return remote_show(invocation, "pin", arguments, print_entry);
}

static enum exit_code show_for_operands(struct invocation *invocation, const char *method,
                                        void (*print)(json_t *result))
{
    const char *device = invocation->operands[0], *kernel = device ? invocation->operands[1] : NULL;
    json_auto_t *arguments = NULL;
    struct fault fault;

    if (options_to_arguments(invocation, device, kernel, &arguments, &fault) < 0)
        return complain(&fault);
    return remote_show(invocation, method, arguments, print);
}

enum exit_code command_unpin(struct invocation *invocation)
{
    return show_for_operands(invocation, "unpin", print_entry);
}

enum exit_code command_revert(struct invocation *invocation)
{
    return remote_show_for_id(invocation, "revert", "entry", print_entry);
}

static void print_entries(const json_t *entries)
{
    struct grid grid = { .headings =
                             ">ENTRY|WHEN|USER|ACTION|ACTIVE|KERNEL|PRECISION|DEVICE|PARAMETERS" };
    json_t *entry;
    size_t i;

    json_array_foreach(entries, i, entry) {
        const json_t *row = json_object_get(entry, "row");

        grid_add(&grid, "%lld", document_integer(entry, "id"));
        grid_add(&grid, "%s", show_time(document_integer(entry, "time")));
        grid_add(&grid, "%s", show_user(document_integer(entry, "user")));
        grid_add_fields(&grid, entry, "action", NULL);
        grid_add(&grid, "%s",
                 json_is_true(json_object_get(entry, "active")) ? document_text(entry, "origin")
                                                                : "-");
        grid_add_fields(&grid, entry, "kernel", NULL);
        grid_add_fields(&grid, row, "precision", NULL);
        grid_add(&grid, "%s", show_row_devices(row));
        grid_add(&grid, "%s", show_row_params(row));
    }
    if (grid.count == 0)
        puts("No pins or winners were found.");
    grid_print(&grid);
}

static void print_history(json_t *history)
{
    struct grid grid = { .headings =
                             ">JOB|WHEN|OUTCOME|KERNEL|PRECISION|DEVICE|>BEFORE|>AFTER|SHAPE" };
    const json_t *runs = json_object_get(history, "runs");

    print_entries(json_object_get(history, "entries"));
    for (size_t i = json_array_size(runs); i-- > 0;) {
        const json_t *run = json_array_get(runs, i), *result = json_object_get(run, "result");

        grid_add(&grid, "%lld", document_integer(run, "job"));
        grid_add(&grid, "%s", show_time(document_integer(run, "time")));
        grid_add(&grid, "%s", document_text(run, "outcome") ?: "unfinished");
        grid_add_fields(&grid, run, "kernel", "precision", "device", NULL);
        grid_add(&grid, "%s",
                 show_speed(json_object_get(result, "before"), document_text(result, "unit")));
        grid_add(&grid, "%s",
                 show_speed(json_object_get(result, "after"), document_text(result, "unit")));
        grid_add(&grid, "%s",
                 show_values(json_object_get(json_object_get(run, "started"), "shape")));
    }
    if (grid.count)
        putchar('\n');
    grid_print(&grid);
}

enum exit_code command_history(struct invocation *invocation)
{
    return show_for_operands(invocation, "history", print_history);
}
