/* paramctl pin, unpin and revert */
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
    if (document_integer(entry, "removed") > 1)
        print_line(stdout, "Also removed %s.",
                   show_amount(document_integer(entry, "removed") - 1, "other winner"));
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

enum exit_code command_unpin(struct invocation *invocation)
{
    char **operands = invocation->operands;
    json_auto_t *arguments = NULL;
    struct fault fault;

    if (options_to_arguments(invocation, operands[0], operands[1], &arguments, &fault) < 0)
        return complain(&fault);
    return remote_show(invocation, "unpin", arguments, print_entry);
}

enum exit_code command_revert(struct invocation *invocation)
{
    return remote_show_for_id(invocation, "revert", "entry", print_entry);
}
