/* paramctl pin, unpin, ban, unban and revert */
#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/autotune/question.h"
#include "tables/base/document.h"

static const char *name_action(const json_t *entry)
{
    if (document_has_text(entry, "action", "remove"))
        return "Removed";
    return document_has_text(entry, "action", "revert") ? "Restored" : "Set";
}

static const char *name_origin(const json_t *entry)
{
    if (document_has_text(entry, "origin", "banned"))
        return "ban";
    return document_has_text(entry, "origin", "pinned") ? "pin" : "winner";
}

static void print_entry(json_t *entry)
{
    const json_t *row = json_object_get(entry, "row");
    json_t *shape = json_object_get(row, "shape");

    print_line(stdout, "%s the %s of %s for %s, %s precision%s%s: %s", name_action(entry),
               name_origin(entry), document_text(entry, "kernel"), show_row_devices(row),
               document_text(row, "precision") ?: "any", shape ? ", near " : "",
               shape ? show_values(shape) : "", show_params(row));
    if (document_integer(entry, "removed") > 1)
        print_line(stdout, "Also removed %s.",
                   show_amount(document_integer(entry, "removed") - 1, "other winner"));
    if (json_is_false(json_object_get(entry, "device_known")))
        note("no table knew the device '%s'; check its spelling", show_row_devices(row));
    if (document_text(entry, "revoked_by"))
        note("%s has that ban too, and it holds until it is taken out of that file",
             document_text(entry, "revoked_by"));
    if (document_flag(entry, "misses") && document_has_text(entry, "action", "ban"))
        note("no row has these values now; check them against `paramctl lookup`");
}

static void print_autotune_rule(json_t *result)
{
    const json_t *rule = json_object_get(result, "rule");
    const char *precision = document_text(rule, "precision");
    const char *version = document_text(rule, "library_version");
    json_t *key = json_object_get(rule, "key"), *params = json_object_get(rule, "params");
    const bool is_removal = json_object_get(result, "removed");

    print_line(stdout, "%s a %s of %s for %s, at %s%s%s%s%s%s%s", is_removal ? "Removed" : "Set",
               document_text(result, "kind"), document_text(rule, "kernel"),
               document_text(rule, "device"), json_object_size(key) ? show_config(key) : "any key",
               precision ? ", in " : "", precision ?: "", version ? ", with Triton " : "",
               version ?: "", params ? ": " : "", params ? show_config(params) : "");
    if (!is_removal && json_is_false(json_object_get(result, "known")))
        note("no record has this kernel on this device; check their spelling, which must be exact");
    if (document_flag(result, "misses"))
        note("no recorded config has these values; check their spelling, which must be exact");
}

static void print_change(json_t *result)
{
    if (json_object_get(result, "rule"))
        print_autotune_rule(result);
    else
        print_entry(result);
}

static int read_params(const struct invocation *invocation, json_t *arguments, struct fault *fault)
{
    /* So that parameters can be pasted as `lookup` prints them, with spaces between. */
    const char *text = show_words(invocation->operands + 2);

    if (autotune_is_kernel_name(invocation->operands[1]) || invocation->options[OPTION_KEY])
        return options_read_values(text, arguments, fault);
    return options_read_params(text, arguments, fault);
}

static enum exit_code change(struct invocation *invocation, const char *method)
{
    char **operands = invocation->operands;
    json_auto_t *arguments = NULL;
    struct fault fault;

    if (options_to_arguments(invocation, operands[0], operands[1], &arguments, &fault) < 0 ||
        (operands[2] && read_params(invocation, arguments, &fault) < 0))
        return complain(&fault);
    return remote_show(invocation, method, arguments, print_change);
}

enum exit_code command_pin(struct invocation *invocation)
{
    return change(invocation, "pin");
}

enum exit_code command_unpin(struct invocation *invocation)
{
    return change(invocation, "unpin");
}

enum exit_code command_ban(struct invocation *invocation)
{
    return change(invocation, "ban");
}

enum exit_code command_unban(struct invocation *invocation)
{
    return change(invocation, "unban");
}

enum exit_code command_revert(struct invocation *invocation)
{
    return remote_show_for_id(invocation, "revert", "entry", print_entry);
}
