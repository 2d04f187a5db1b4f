/* paramctl promote, demote and forget */
#include <pwd.h>
#include <stdlib.h>

#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"

/* A number is taken as it is, since a container's user may have no account here. */
static int read_user(const char *text, json_int_t *uid, struct fault *fault)
{
    const struct passwd *account = getpwnam(text);
    char *end;

    *uid = account ? account->pw_uid : strtoll(text, &end, 10);
    if (!account && (end == text || *end))
        return fault_set(fault, FAULT_BAD_REQUEST, "no user is named '%s'", text);
    return 0;
}

static enum exit_code ask_for_user(struct invocation *invocation, const char *method,
                                   void (*print)(json_t *result))
{
    json_auto_t *arguments = NULL;
    struct fault fault;
    json_int_t uid;

    if (read_user(invocation->operands[0], &uid, &fault) < 0 ||
        options_to_filter(invocation, invocation->operands + 1, &arguments, &fault) < 0)
        return complain(&fault);
    json_object_set_new(arguments, "user", json_integer(uid));
    return remote_show(invocation, method, arguments, print);
}

static void print_promoted(json_t *result)
{
    print_line(stdout, "Promoted %s.", show_amount(document_integer(result, "promoted"), "record"));
    if (document_integer(result, "skipped"))
        note("skipped %s; --unchecked promotes those too",
             show_amount(document_integer(result, "skipped"), "unchecked record"));
}

enum exit_code command_promote(struct invocation *invocation)
{
    return ask_for_user(invocation, "promote", print_promoted);
}

static void print_demoted(json_t *result)
{
    print_line(stdout, "Demoted %s.", show_amount(document_integer(result, "demoted"), "record"));
}

enum exit_code command_demote(struct invocation *invocation)
{
    return ask_for_user(invocation, "demote", print_demoted);
}

static void print_forgotten(json_t *result)
{
    print_line(stdout, "Forgot %s.", show_amount(document_integer(result, "forgotten"), "record"));
}

enum exit_code command_forget(struct invocation *invocation)
{
    json_auto_t *arguments = NULL;
    struct fault fault;

    if (options_to_filter(invocation, invocation->operands, &arguments, &fault) < 0)
        return complain(&fault);
    return remote_show(invocation, "forget", arguments, print_forgotten);
}
