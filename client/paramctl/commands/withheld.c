#include "client/paramctl/commands/withheld.h"

#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"

json_t *withheld_subject(const json_t *arguments)
{
    return json_pack("{sO* sO* sO*}", "device", json_object_get(arguments, "device"), "kernel",
                     json_object_get(arguments, "kernel"), "precision",
                     json_object_get(arguments, "precision"));
}

static json_t *make_check(json_t *arguments, const json_t *failure)
{
    static const char *const fields[] = { "kernel", "precision", "params", "labels",
                                          "runner", "backend",   "shape" };
    json_t *check = json_copy(arguments);

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        json_object_del(check, fields[i]);
        json_object_set(check, fields[i], json_object_get(failure, fields[i]));
    }
    return check;
}

/* Failures under several versions of a driver lead to the same check. */
static void append_once(json_t *checks, json_t *check)
{
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (json_equal(json_array_get(checks, i), check))
            return;
    json_array_append(checks, check);
}

int withheld_list_checks(struct invocation *invocation, json_t *arguments, bool every_precision,
                         json_t *checks, size_t *left, struct fault *fault)
{
    json_auto_t *subject = withheld_subject(arguments), *reply = NULL;
    json_t *failure;
    size_t i;

    if (remote_ask(invocation, "withheld", subject, &reply, fault) < 0)
        return -1;
    json_array_foreach(json_object_get(reply, "checks"), i, failure) {
        json_auto_t *check = make_check(arguments, failure);

        if (!every_precision && !json_object_get(arguments, "precision") &&
            !document_flag(failure, "default_precision"))
            continue;
        if (document_flag(failure, "repeatable")) {
            append_once(checks, check);
            continue;
        }
        note("%s, %s: %s stays withheld, since it was wrong in a search for calls; to clear that, "
             "verify it with --params",
             document_text(failure, "kernel"), document_text(failure, "precision"),
             show_params(failure));
        ++*left;
    }
    return 0;
}
