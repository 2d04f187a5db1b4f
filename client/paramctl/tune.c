/* paramctl tune */
#include "client/paramctl/tune.h"

#include <sys/param.h>

#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/progress.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/routine.h"
#include "tables/base/document.h"
#include "tables/precision.h"

enum {
    DEFAULT_BUDGET = 60,
};

static void add_side(struct grid *grid, const char *label, const json_t *side, const char *unit)
{
    json_t *params = json_object_get(side, "params");

    grid_add(grid, "  %s", label);
    grid_add(grid, "%s", show_speed(side, unit));
    grid_add(grid, "%.4g ms", document_number(side, "ms"));
    grid_add(grid, "%s", params ? show_values(params) : "the library's own choice");
}

static void print_evidence(const json_t *race)
{
    const double gain = document_number(race, "gain");

    print_line(stdout, "  Against the library's own choice on \"%s\": %.2f times%s.",
               document_text(race, "call"), gain, gain > 1 ? "" : ", so programs will not get it");
}

static void print_outcome(json_t *result)
{
    const bool improved = json_is_true(json_object_get(result, "improved"));
    const char *unit = document_text(result, "unit");
    struct grid grid = { .headings = "|>|>|" };

    print_line(stdout, "%s on %s, %s precision, at %s: %s", document_text(result, "kernel"),
               document_text(result, "device"), document_text(result, "precision"),
               show_values(json_object_get(result, "shape")),
               show_amount(document_integer(result, "trials"), "trial"));
    if (document_integer(result, "resumed"))
        printf("  It went on from %s of earlier searches.\n",
               show_amount(document_integer(result, "resumed"), "trial"));
    if (json_object_get(json_object_get(result, "before"), "ms"))
        add_side(&grid, "before", json_object_get(result, "before"), unit);
    if (improved)
        add_side(&grid, "after", json_object_get(result, "after"), unit);
    grid_print(&grid);
    if (!improved)
        puts("  Nothing was faster beyond the noise, so what is served has not changed.");
    else if (document_number(result, "speedup") > 0)
        printf("  Speed-up: %.2f times.\n", document_number(result, "speedup"));
    if (json_object_get(result, "library"))
        print_evidence(json_object_get(result, "library"));
    if (json_object_get(result, "entry"))
        printf("  The winner is entry %lld of `paramctl history`%s.\n",
               document_integer(result, "entry"),
               strcmp(document_text(result, "incumbent_origin") ?: "", "pinned") == 0
                   ? ", but a pin outranks it until `paramctl unpin`"
                   : ", and is served from now on");
}

static enum exit_code show_result(struct invocation *invocation, json_t *result,
                                  struct fault *fault)
{
    (invocation->options[OPTION_JSON] ? print_json : print_outcome)(result);
    fflush(stdout);
    if (!document_text(result, "not_saved"))
        return EXIT_DONE;
    fault_describe(fault, FAULT_STORAGE, "the result was not saved: %s",
                   document_text(result, "not_saved"));
    return complain(fault);
}

enum exit_code tune_show_result(struct invocation *invocation, json_t *result)
{
    struct fault fault;

    return show_result(invocation, result, &fault);
}

static enum exit_code tune_one(struct invocation *invocation, json_t *arguments,
                               struct fault *fault)
{
    json_auto_t *result = NULL;

    if (progress_run_job(invocation, "tune", arguments, document_text(arguments, "kernel"), &result,
                         fault) < 0)
        return complain(fault);
    if (progress_show_detached(invocation, result))
        return EXIT_DONE;
    return show_result(invocation, result, fault);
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
        remote_call(invocation, "kernels", NULL, NULL, &listing, fault) < 0)
        return -1;
    json_array_foreach(json_object_get(listing, "kernels"), i, kernel)
        if (json_is_true(json_object_get(kernel, "tunable")
                             ?: json_object_get(kernel, "runnable")) &&
            (!precision || has_precision(kernel, precision)))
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
        json_object_set_new(arguments, "budget", json_real(budget > 0 ? MAX(share, 1) : budget));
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

enum exit_code command_tune(struct invocation *invocation)
{
    const char *kernel = invocation->operands[1];
    const bool all = invocation->options[OPTION_ALL];
    json_auto_t *arguments = NULL, *kernels = json_array();
    struct fault fault;

    if (!kernel == !all)
        return misuse("name a kernel after the device, or give --all");
    if (all && invocation->options[OPTION_SHAPE])
        return misuse("a shape is for one kernel, so --all takes no --shape");
    if (options_to_arguments(invocation, invocation->operands[0], kernel, &arguments, &fault) < 0)
        return complain(&fault);
    if ((all ? list_tunable(invocation, kernels, &fault)
             : routine_expand(invocation, kernel, kernels, &fault)) < 0)
        return complain(&fault);
    if (all || json_array_size(kernels) > 1)
        return tune_each(invocation, arguments, kernels);
    if (!invocation->options[OPTION_BUDGET])
        json_object_set_new(arguments, "budget", json_integer(DEFAULT_BUDGET));
    return tune_one(invocation, arguments, &fault);
}
