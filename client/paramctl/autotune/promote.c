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

/* Asks `for_code`, unless it is NULL, and then `for_records`. Either may find nothing to do. */
static enum exit_code ask_for_user(struct invocation *invocation, const char *for_records,
                                   const char *for_code, void (*print)(json_t *result))
{
    json_auto_t *arguments = NULL, *user = NULL, *code = NULL, *result = NULL;
    struct fault fault;

    if (read_user(invocation->operands[0], &user, &fault) < 0 ||
        options_to_filter(invocation, invocation->operands + 1, &arguments, &fault) < 0)
        return complain(&fault);
    json_object_set(arguments, "user", user);
    if (for_code) {
        json_auto_t *whose = json_pack("{sO}", "user", user);

        if (remote_ask(invocation, for_code, whose, &code, &fault) < 0)
            return complain(&fault);
    }
    if (remote_ask(invocation, for_records, arguments, &result, &fault) < 0 &&
        (fault.code != FAULT_NOT_FOUND || document_integer(code, "entries") == 0))
        return complain(&fault);
    result = result ?: json_object();
    if (document_integer(code, "entries"))
        json_object_update(result, code);
    (invocation->options[OPTION_JSON] ? print_json : print)(result);
    return EXIT_DONE;
}

static void print_counts(const char *verb, json_int_t records, const json_t *result)
{
    if (document_integer(result, "entries"))
        print_line(stdout, "%s %s and %s of compiled code.", verb, show_amount(records, "record"),
                   show_entries(document_integer(result, "entries")));
    else
        print_line(stdout, "%s %s.", verb, show_amount(records, "record"));
}

static void print_promoted(json_t *result)
{
    print_counts("Promoted", document_integer(result, "promoted"), result);
    if (document_integer(result, "skipped"))
        note("skipped %s; --unchecked promotes those too",
             show_amount(document_integer(result, "skipped"), "unchecked record"));
}

enum exit_code command_promote(struct invocation *invocation)
{
    const bool with_code = invocation->options[OPTION_CODE];

    if (with_code && invocation->operand_count > 1)
        return misuse("--code takes all of a user's code, so give no device or kernel");
    return ask_for_user(invocation, "promote", with_code ? "cache_share" : NULL, print_promoted);
}

static void print_demoted(json_t *result)
{
    print_counts("Demoted", document_integer(result, "demoted"), result);
}

enum exit_code command_demote(struct invocation *invocation)
{
    const bool is_all = invocation->operand_count == 1;

    return ask_for_user(invocation, "demote", is_all ? "cache_unshare" : NULL, print_demoted);
}

static void print_forgotten(json_t *result)
{
    const json_int_t rows = document_integer(result, "rows");

    print_line(stdout, "Forgot %s%s%s.",
               show_amount(document_integer(result, "forgotten"), "record"), rows ? " and " : "",
               rows ? show_amount(rows, "row") : "");
}

enum exit_code command_forget(struct invocation *invocation)
{
    json_auto_t *arguments = NULL;
    struct fault fault;

    if (options_to_filter(invocation, invocation->operands, &arguments, &fault) < 0)
        return complain(&fault);
    return remote_show(invocation, "forget", arguments, print_forgotten);
}
