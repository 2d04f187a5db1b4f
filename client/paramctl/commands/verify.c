/* paramctl verify */
#include "client/paramctl/commands/verify.h"

#include "client/paramctl/commands/withheld.h"
#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/progress.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/results.h"
#include "client/paramctl/routine.h"
#include "client/paramctl/standalone/standalone.h"
#include "tables/base/document.h"

static void print_log(const char *log)
{
    for (size_t length; log && *log; log += length + (log[length] != '\0')) {
        length = strcspn(log, "\n");
        print_line(stdout, "  %.*s", (int)length, log);
    }
}

static void print_verdict(const struct job_reply *reply, const struct verify_result *result)
{
    const struct kernel_setting *setting = &result->setting;

    print_line(stdout, "%s on %s, %s precision: %s", reply->kernel, reply->device, reply->precision,
               verdict_names[result->verdict]);
    if (result->detail)
        print_line(stdout, "  why         %s", result->detail);
    print_line(stdout, "  parameters  %s%s", show_variant(&reply->params, reply->labels),
               result->own_row.count ? " (the library's own)" : "");
    if (setting->runner && strcmp(setting->runner, "library") == 0)
        print_line(stdout, "  run by      library %s on %s", setting->version, setting->backend);
    else if (setting->runner)
        print_line(stdout, "  run by      %s on %s", setting->runner, setting->backend);
    for (size_t i = 0; i < result->routines.count; i++)
        printf("%s%s%s", i ? "" : "  routines    ", result->routines.items[i]->name,
               i + 1 < result->routines.count ? ", " : "\n");
    if (result->verdict == VERDICT_PASSED)
        print_line(stdout, "  error       %.2g, of %.2g allowed, over %s", result->accuracy.error,
                   result->accuracy.tolerance, show_amount(result->accuracy.shapes, "shape"));
    if (result->ms > 0)
        print_line(stdout, "  speed       %s, %.4g ms%s",
                   show_speed(result->ms, result->rate, result->unit), result->ms,
                   setting->shape.count ? show_text(" at %s", show_variant(&setting->shape, NULL))
                                        : "");
    for (size_t i = 0; i < result->warnings.texts.count; i++)
        print_line(stdout, "  warning     %s", result->warnings.texts.items[i]);
    print_log(result->log);
}

enum exit_code verify_show_result(struct invocation *invocation, json_t *json)
{
    AUTO(arena_free) struct arena arena = { 0 };
    struct verify_reply reply;
    struct fault fault;

    if (verify_reply_decode(&reply, json, &arena, &fault) < 0)
        return complain_of_reply(&fault);
    if (invocation->options[OPTION_JSON])
        print_json(json);
    else
        print_verdict(&reply.job, &reply.result);
    fflush(stdout);
    if (!reply.job.not_saved)
        return reply.result.verdict == VERDICT_PASSED ? EXIT_DONE : EXIT_FAILED;
    note("the verdict was not saved: %s", reply.job.not_saved);
    return EXIT_FAILED;
}

static enum exit_code verify_one(struct invocation *invocation, json_t *arguments)
{
    json_auto_t *result = NULL;
    struct fault fault;

    if (progress_run_job(invocation, "verify", arguments, document_text(arguments, "kernel"),
                         &result, &fault) < 0)
        return complain(&fault);
    if (progress_show_detached(invocation, result))
        return EXIT_DONE;
    return verify_show_result(invocation, result);
}

/* Whether the checks of withheld rows have left a served row that none of them has covered. */
static bool needs_own_check(struct invocation *invocation, json_t *arguments, json_t *retried)
{
    json_auto_t *subject = withheld_subject(arguments), *answer = NULL;
    struct fault fault;
    json_t *check;
    size_t i;

    json_object_set(subject, "shape", json_object_get(arguments, "shape"));
    if (remote_ask(invocation, "lookup", subject, &answer, &fault) < 0)
        return false;
    json_array_foreach(retried, i, check) {
        json_auto_t *wanted = json_copy(check);

        json_object_del(wanted, "shape");
        json_object_update(wanted, arguments);
        json_object_set(wanted, "kernel", json_object_get(answer, "kernel"));
        json_object_set(wanted, "precision", json_object_get(answer, "precision"));
        json_object_set(wanted, "params", json_object_get(answer, "params"));
        json_object_set(wanted, "labels", json_object_get(answer, "labels"));
        if (json_equal(wanted, check))
            return false;
    }
    return true;
}

/* Withheld rows go first, since one that passes is served again. The exit code is that of the row
 * that is then served, if there is one. */
static enum exit_code verify_served(struct invocation *invocation, json_t *arguments)
{
    json_auto_t *checks = json_array();
    enum exit_code code = EXIT_DONE;
    struct fault fault;
    size_t left = 0;

    if (withheld_list_checks(invocation, arguments, false, checks, &left, &fault) < 0)
        return complain(&fault);
    for (size_t i = 0; i < json_array_size(checks) && code <= EXIT_FAILED; i++) {
        note("checking a withheld row again");
        code = verify_one(invocation, json_array_get(checks, i)) ?: code;
    }
    if (code > EXIT_FAILED ||
        (json_array_size(checks) > 0 && !needs_own_check(invocation, arguments, checks)))
        return code;
    return verify_one(invocation, arguments);
}

enum exit_code command_verify(struct invocation *invocation)
{
    const char *kernel = invocation->operand_count > 1 ? invocation->operands[1] : NULL;
    json_auto_t *arguments = NULL, *kernels = json_array();
    enum exit_code code = EXIT_DONE;
    struct fault fault;

    if (!kernel && !invocation->options[OPTION_ALL])
        return misuse("name a kernel, or give --all");
    if (invocation->options[OPTION_ALL] && invocation->options[OPTION_PARAMS])
        return misuse("--all checks what is served, and so takes no --params");
    if (standalone_is_file(kernel) && !invocation->is_standalone)
        return standalone_run(invocation, command_verify);
    if (options_to_arguments(invocation, invocation->operands[0], kernel, &arguments, &fault) < 0)
        return complain(&fault);
    if (invocation->options[OPTION_ALL])
        return verify_all(invocation, arguments);
    /* Parameters are one kernel's, even if a routine has its name. */
    if (invocation->options[OPTION_PARAMS])
        return verify_one(invocation, arguments);
    if (routine_expand(invocation, kernel, kernels, &fault) < 0)
        return complain(&fault);
    for (size_t i = 0; i < json_array_size(kernels) && code <= EXIT_FAILED; i++) {
        json_object_set(arguments, "kernel", json_array_get(kernels, i));
        code = verify_served(invocation, arguments) ?: code;
    }
    return code;
}
