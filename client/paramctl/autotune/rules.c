/* paramctl ban and unban */
#include "client/paramctl/autotune/rules.h"

#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"

void rules_print_change(json_t *result)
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
    if (json_is_true(json_object_get(result, "misses")))
        note("no recorded config has these values; check their spelling, which must be exact");
}

static enum exit_code change_ban(struct invocation *invocation, const char *method)
{
    char **operands = invocation->operands;
    json_auto_t *arguments = NULL;
    struct fault fault;

    if (options_to_arguments(invocation, operands[0], operands[1], &arguments, &fault) < 0 ||
        options_read_values(show_words(operands + 2), arguments, &fault) < 0)
        return complain(&fault);
    return remote_show(invocation, method, arguments, rules_print_change);
}

enum exit_code command_ban(struct invocation *invocation)
{
    return change_ban(invocation, "ban");
}

enum exit_code command_unban(struct invocation *invocation)
{
    return change_ban(invocation, "unban");
}
