/* paramctl tune */
#include <sys/param.h>

#include "client/paramctl/commands/call_list.h"
#include "client/paramctl/commands/trials.h"
#include "client/paramctl/commands/tune_result.h"
#include "client/paramctl/options.h"
#include "client/paramctl/progress.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/routine.h"
#include "client/paramctl/standalone/standalone.h"
#include "tables/base/document.h"
#include "tables/values/precision.h"

enum {
    DEFAULT_BUDGET = 60,
};

static enum exit_code tune_one(struct invocation *invocation, json_t *arguments,
                               struct fault *fault)
{
    const char *kernel = document_text(arguments, "kernel");
    json_auto_t *result = NULL;

    if (progress_run_job(invocation, kernel ? "tune" : "tune_calls", arguments, kernel ?: "calls",
                         &result, fault) < 0)
        return trials_complain(invocation, fault);
    if (progress_show_detached(invocation, result))
        return EXIT_DONE;
    return tune_result_show(invocation, result, fault);
}

static bool has_precision(const json_t *kernel, enum precision precision)
{
    json_t *name;
    size_t i;

    json_array_foreach(json_object_get(kernel, "precisions"), i, name)
        if (strcmp(json_string_value(name) ?: "", precision_name(precision)) == 0)
            return true;
    return false;
}

static int list_tunable(struct invocation *invocation, json_t *names, struct fault *fault)
{
    const char *wanted = invocation->options[OPTION_PRECISION];
    enum precision precision = PRECISION_ANY;
    json_auto_t *listing = NULL;
    json_t *kernel;
    size_t i;

    if ((wanted && precision_parse(wanted, &precision, fault) < 0) ||
        remote_ask(invocation, "kernels", NULL, &listing, fault) < 0)
        return -1;
    json_array_foreach(json_object_get(listing, "kernels"), i, kernel)
        if (document_flag(kernel, "tunable") && (!precision || has_precision(kernel, precision)))
            json_array_append(names, json_object_get(kernel, "kernel"));
    return 0;
}

/* Each kernel gets an equal share of the time that is left, so what one does not use, as when its
 * space is small, goes to the rest. */
static enum exit_code tune_each(struct invocation *invocation, json_t *arguments,
                                const json_t *kernels)
{
    enum exit_code worst = EXIT_DONE;
    double budget, left;
    struct fault fault;

    budget = invocation->options[OPTION_BUDGET] ? document_number(arguments, "budget")
                                                : DEFAULT_BUDGET * (double)json_array_size(kernels);
    left = budget;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const double share = left / (double)(json_array_size(kernels) - i);
        const int64_t began = deadline_after(0);
        enum exit_code code;

        json_object_set(arguments, "kernel", json_array_get(kernels, i));
        if (invocation->options[OPTION_BUDGET] || !invocation->options[OPTION_TRIALS])
            json_object_set_new(arguments, "budget",
                                json_real(budget > 0 ? MAX(share, 1) : budget));
        code = tune_one(invocation, arguments, &fault);
        left -=
            invocation->options[OPTION_DETACH] ? share : (double)(deadline_after(0) - began) / 1000;
        if (code == EXIT_DONE || fault.code == FAULT_UNSUPPORTED)
            continue;
        worst = code;
        if (fault.code != FAULT_BUSY && fault.code != FAULT_SYSTEM && fault.code != FAULT_NO_MATCH)
            break; /* the others would fare no better */
    }
    return worst;
}

static enum exit_code tune_calls(struct invocation *invocation)
{
    static const enum option_id for_kernels[] = { OPTION_PRECISION, OPTION_SHAPE, OPTION_RUNNER,
                                                  OPTION_BACKEND, OPTION_TRIALS };
    const char *path = invocation->options[OPTION_CALLS];
    json_auto_t *arguments = NULL, *calls = NULL;
    struct fault fault;

    for (size_t i = 0; i < COUNT_OF(for_kernels); i++)
        if (invocation->options[for_kernels[i]])
            return misuse("--%s is for tuning a kernel, not calls", option_name(for_kernels[i]));
    if (options_to_arguments(invocation, invocation->operands[0], NULL, &arguments, &fault) < 0 ||
        (path && call_list_read(path, &calls, &fault) < 0))
        return complain(&fault);
    json_object_set(arguments, "calls", calls);
    if (!invocation->options[OPTION_BUDGET])
        json_object_set_new(arguments, "budget", json_integer(DEFAULT_BUDGET));
    return tune_one(invocation, arguments, &fault);
}

enum exit_code command_tune(struct invocation *invocation)
{
    const char *kernel = invocation->operand_count > 1 ? invocation->operands[1] : NULL;
    const bool all = invocation->options[OPTION_ALL];
    json_auto_t *arguments = NULL, *kernels = json_array();
    enum exit_code code;
    struct fault fault;

    if (invocation->options[OPTION_IDLE])
        return idle_tune(invocation);
    if (!!kernel + all + !!invocation->options[OPTION_USAGE] +
            !!invocation->options[OPTION_CALLS] !=
        1)
        return misuse("name a kernel, or give --all, --usage or --calls");
    code = trials_check_options(invocation);
    if (code != EXIT_DONE)
        return code;
    if (standalone_is_needed(invocation))
        return standalone_run(invocation, command_tune);
    if (invocation->options[OPTION_OUTPUT] && !invocation->is_standalone)
        return misuse("--output is for a description's FILE.json, --slurm and --gpus; `paramctl "
                      "export` writes a daemon's winners");
    if (!kernel && !all)
        return tune_calls(invocation);
    if (all && invocation->options[OPTION_SHAPE])
        return misuse("a shape is for one kernel, so --all takes no --shape");
    if (options_to_arguments(invocation, invocation->operands[0], kernel, &arguments, &fault) < 0)
        return complain(&fault);
    if ((all ? list_tunable(invocation, kernels, &fault)
             : routine_expand(invocation, kernel, kernels, &fault)) < 0)
        return complain(&fault);
    if (invocation->options[OPTION_T4] &&
        (json_array_size(kernels) > 1 || invocation->shape_count > 1))
        return misuse("a T4 file holds one search, so --t4 takes one kernel and one --shape");
    if (all || json_array_size(kernels) > 1)
        return tune_each(invocation, arguments, kernels);
    if (!invocation->options[OPTION_BUDGET] && !invocation->options[OPTION_TRIALS])
        json_object_set_new(arguments, "budget", json_integer(DEFAULT_BUDGET));
    return tune_one(invocation, arguments, &fault);
}
