/* paramctl verify */
#include <stdlib.h>
#include <sys/param.h>

#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/progress.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/routine.h"
#include "tables/base/document.h"

static bool has_verdict(const json_t *result, const char *verdict)
{
    return strcmp(document_text(result, "verdict") ?: "", verdict) == 0;
}

static void print_log(const char *log)
{
    for (size_t length; log && *log; log += length + (log[length] != '\0')) {
        length = strcspn(log, "\n");
        print_line(stdout, "  %.*s", (int)length, log);
    }
}

static void print_verdict(json_t *result)
{
    const char *detail = document_text(result, "detail"),
               *version = document_text(result, "version");
    const char *runner = document_text(result, "runner") ?: "none";

    print_line(stdout, "%s on %s, %s precision: %s", document_text(result, "kernel"),
               document_text(result, "device"), document_text(result, "precision"),
               document_text(result, "verdict"));
    if (detail)
        print_line(stdout, "  why         %s", detail);
    print_line(stdout, "  parameters  %s", show_values(json_object_get(result, "params")));
    if (version)
        print_line(stdout, "  run by      %s%s%s on %s", runner,
                   strcmp(runner, "library") ? "" : " ", strcmp(runner, "library") ? "" : version,
                   document_text(result, "backend"));
    if (has_verdict(result, "passed"))
        print_line(stdout, "  error       %.2g, of %.2g allowed, over %s",
                   document_number(result, "error"), document_number(result, "tolerance"),
                   show_amount(document_integer(result, "shapes"), "shape"));
    if (json_object_get(result, "ms"))
        print_line(stdout, "  speed       %s, %.4g ms at %s",
                   show_speed(result, document_text(result, "unit")), document_number(result, "ms"),
                   show_values(json_object_get(result, "shape")));
    print_log(document_text(result, "log"));
}

static void add_verdict(struct grid *grid, const json_t *result)
{
    grid_add_fields(grid, result, "kernel", "precision", "verdict", "runner", NULL);
    grid_add(grid, "%s", show_speed(result, document_text(result, "unit")));
    grid_add(grid, "%s", show_values(json_object_get(result, "params")));
    grid_add(grid, "%s", document_text(result, "detail") ?: "");
}

static bool was_saved(const json_t *result)
{
    if (document_text(result, "not_saved"))
        note("the verdict was not saved: %s", document_text(result, "not_saved"));
    return !document_text(result, "not_saved");
}

/* One request for each distinct set of parameters that the device would be served. */
static int list_checks(struct invocation *invocation, json_t *arguments, json_t *checks,
                       struct fault *fault)
{
    json_auto_t *served = NULL, *seen = json_object();
    json_auto_t *ask = json_pack("{sO sO* sO*}", "device", json_object_get(arguments, "device"),
                                 "kernel", json_object_get(arguments, "kernel"), "precision",
                                 json_object_get(arguments, "precision"));
    json_t *answer;
    size_t i;

    if (remote_call(invocation, "served", ask, NULL, &served, fault) < 0)
        return -1;
    json_array_foreach(json_object_get(served, "answers"), i, answer) {
        json_auto_t *check = json_pack("{sO sO sO}", "kernel", json_object_get(answer, "kernel"),
                                       "precision", json_object_get(answer, "precision"), "params",
                                       json_object_get(answer, "params"));
        char *key = memory_check(json_dumps(check, JSON_SORT_KEYS));

        if (!json_object_get(seen, key)) {
            json_object_set(seen, key, check);
            json_object_update_missing(check, arguments);
            json_array_append(checks, check);
        }
        free(key);
    }
    return 0;
}

static enum exit_code verify_all(struct invocation *invocation, json_t *arguments)
{
    struct grid grid = { .headings = "KERNEL|PRECISION|VERDICT|RUNNER|>SPEED|PARAMETERS|" };
    size_t passed = 0, failed = 0, unsupported = 0;
    json_auto_t *checks = json_array();
    enum exit_code code = EXIT_DONE;
    struct fault fault;

    if (list_checks(invocation, arguments, checks, &fault) < 0)
        return complain(&fault);
    for (size_t i = 0; i < json_array_size(checks); i++) {
        json_t *check = json_array_get(checks, i);
        json_auto_t *result = NULL,
                    *title = json_sprintf("[%zu/%zu] %s, %s", i + 1, json_array_size(checks),
                                          document_text(check, "kernel"),
                                          document_text(check, "precision"));

        if (progress_run_job(invocation, "verify", check, json_string_value(title), &result,
                             &fault) < 0) {
            fault_add_context(&fault, "%s", json_string_value(title));
            code = complain(&fault);
            if (fault.code == FAULT_BUSY || fault.code == FAULT_SYSTEM)
                continue; /* the others may fare better */
            break;
        }
        *(has_verdict(result, "passed")        ? &passed
          : has_verdict(result, "unsupported") ? &unsupported
                                               : &failed) += 1;
        code = was_saved(result) ? code : EXIT_FAILED;
        if (invocation->options[OPTION_JSON])
            print_json(result);
        else
            add_verdict(&grid, result);
    }
    grid_print(&grid);
    if (!invocation->options[OPTION_JSON])
        printf("Passed: %zu. Failed: %zu. Cannot be run here: %zu.\n", passed, failed, unsupported);
    return MAX(code, failed ? EXIT_FAILED : EXIT_DONE);
}

static enum exit_code verify_one(struct invocation *invocation, json_t *arguments)
{
    json_auto_t *result = NULL;
    struct fault fault;

    if (progress_run_job(invocation, "verify", arguments, document_text(arguments, "kernel"),
                         &result, &fault) < 0)
        return complain(&fault);
    (invocation->options[OPTION_JSON] ? print_json : print_verdict)(result);
    return was_saved(result) && has_verdict(result, "passed") ? EXIT_DONE : EXIT_FAILED;
}

enum exit_code command_verify(struct invocation *invocation)
{
    const char *kernel = invocation->operands[1];
    json_auto_t *arguments = NULL, *kernels = json_array();
    enum exit_code code = EXIT_DONE;
    struct fault fault;

    if (!kernel && !invocation->options[OPTION_ALL])
        return misuse("name a kernel after the device, or give --all");
    if (invocation->options[OPTION_ALL] && invocation->options[OPTION_PARAMS])
        return misuse("--all checks what is served, and so takes no --params");
    if (options_to_arguments(invocation, invocation->operands[0], kernel, &arguments, &fault) < 0)
        return complain(&fault);
    if (invocation->options[OPTION_ALL])
        return verify_all(invocation, arguments);
    if (invocation
            ->options[OPTION_PARAMS]) /* they are one kernel's, even if a routine has its name */
        return verify_one(invocation, arguments);
    if (routine_expand(invocation, kernel, kernels, &fault) < 0)
        return complain(&fault);
    for (size_t i = 0; i < json_array_size(kernels) && code <= EXIT_FAILED; i++) {
        json_object_set(arguments, "kernel", json_array_get(kernels, i));
        code = verify_one(invocation, arguments) ?: code;
    }
    return code;
}
