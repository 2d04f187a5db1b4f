/* paramctl promote, demote and forget */
#include <pwd.h>

#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"
#include "tables/values/owner.h"

/* A number is taken as it is, since a container's user may have no account here. */
static int read_user(const char *text, json_t **user, struct fault *fault)
{
    const struct passwd *account = getpwnam(text);
    const bool is_tenant = strncmp(text, OWNER_TENANT_PREFIX, strlen(OWNER_TENANT_PREFIX)) == 0;

    *user = account ? json_integer(account->pw_uid) : owner_to_json(text);
    if (!*user || (json_is_string(*user) && !is_tenant))
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "no user is named '%s'; for a tenant, write " OWNER_TENANT_PREFIX "NAME",
                         text);
    return 0;
}

static enum exit_code ask_for_user(struct invocation *invocation, const char *method,
                                   void (*print)(json_t *result))
{
    json_auto_t *arguments = NULL, *user = NULL;
    struct fault fault;

    if (read_user(invocation->operands[0], &user, &fault) < 0 ||
        options_to_filter(invocation, invocation->operands + 1, &arguments, &fault) < 0)
        return complain(&fault);
    json_object_set(arguments, "user", user);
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
