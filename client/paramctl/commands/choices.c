/* paramctl pin, unpin and revert */
#include "client/paramctl/autotune/rules.h"
#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/autotune/question.h"
#include "tables/base/document.h"
#include "tables/values/values.h"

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
               shape ? show_values(shape) : "", show_params(row));
    if (document_integer(entry, "removed") > 1)
        print_line(stdout, "Also removed %s.",
                   show_amount(document_integer(entry, "removed") - 1, "other winner"));
    if (json_is_false(json_object_get(entry, "device_known")))
        note("no table knew the device '%s' until now; check its spelling",
             document_text(row, "device"));
}

static void print_change(json_t *result)
{
    (json_object_get(result, "rule") ? rules_print_change : print_entry)(result);
}

static int read_params(const struct invocation *invocation, json_t *arguments, struct fault *fault)
{
    /* So that parameters can be pasted as `lookup` prints them, with spaces between. */
    const char *text = show_words(invocation->operands + 2);

    if (autotune_is_kernel_name(invocation->operands[1]) || invocation->options[OPTION_KEY])
        return options_read_values(text, arguments, fault);
    return options_read_params(text, arguments, fault);
}

enum exit_code command_pin(struct invocation *invocation)
{
    char **operands = invocation->operands;
    json_auto_t *arguments = NULL;
    struct fault fault;

    if (options_to_arguments(invocation, operands[0], operands[1], &arguments, &fault) < 0 ||
        read_params(invocation, arguments, &fault) < 0)
        return complain(&fault);
    return remote_show(invocation, "pin", arguments, print_change);
}

enum exit_code command_unpin(struct invocation *invocation)
{
    char **operands = invocation->operands;
    json_auto_t *arguments = NULL;
    struct fault fault;

    if (options_to_arguments(invocation, operands[0], operands[1], &arguments, &fault) < 0)
        return complain(&fault);
    return remote_show(invocation, "unpin", arguments, print_change);
}

enum exit_code command_revert(struct invocation *invocation)
{
    return remote_show_for_id(invocation, "revert", "entry", print_entry);
}
