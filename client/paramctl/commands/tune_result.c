#include "client/paramctl/commands/tune_result.h"

#include "client/paramctl/print.h"
#include "tables/base/document.h"

static void add_side(struct grid *grid, const char *label, const json_t *side, const char *unit)
{
    json_t *params = json_object_get(side, "params");

    grid_add(grid, "  %s", label);
    grid_add(grid, "%s", show_speed(side, unit));
    grid_add(grid, "%.4g ms", document_number(side, "ms"));
    grid_add(grid, "%s", params ? show_params(side) : "the library's own choice");
}

static void print_evidence(const json_t *race)
{
    const double gain = document_number(race, "gain");

    print_line(stdout, "  Against the library's own choice on \"%s\": %.2f times%s.",
               document_text(race, "call"), gain, gain > 1 ? "" : ", so programs will not get it");
}

static void print_conclusion(const json_t *result, bool is_standalone)
{
    const bool adopted = json_is_true(json_object_get(result, "adopted"));
    json_t *warning;
    size_t i;

    if (document_text(result, "inconclusive"))
        print_line(stdout, "  The search is inconclusive: %s.",
                   document_text(result, "inconclusive"));
    else if (!json_is_true(json_object_get(result, "improved")))
        puts("  Nothing was faster beyond the noise, so what is served has not changed.");
    else if (!adopted)
        printf("  Speed-up: %.2f times.\n", document_number(result, "speedup"));
    if (adopted && is_standalone)
        puts("  No gain was measured, so the winner is just a variant that works.");
    else if (adopted)
        puts("  No gain was measured, but nothing that works was served before.");
    json_array_foreach(json_object_get(result, "warnings"), i, warning)
        print_line(stdout, "  Warning: %s.", json_string_value(warning));
}

static void print_resumed(const json_t *result)
{
    if (document_integer(result, "resumed"))
        printf("  It went on from %s of earlier searches.\n",
               show_amount(document_integer(result, "resumed"), "trial"));
}

static void print_workers(const json_t *result)
{
    struct grid grid = { .headings = ">WORKER|NODE|>TRIALS|STATE" };
    json_t *worker;
    size_t i;

    json_array_foreach(json_object_get(result, "workers"), i, worker) {
        grid_add(&grid, "%lld", document_integer(worker, "task"));
        grid_add_fields(&grid, worker, "node", NULL);
        grid_add(&grid, "%s", show_count(document_integer(worker, "trials")));
        grid_add(&grid, "%s", json_is_true(json_object_get(worker, "lost")) ? "lost" : "done");
    }
    grid_print(&grid);
}

static void print_outcome(json_t *result, bool is_standalone)
{
    const bool improved = json_is_true(json_object_get(result, "improved"));
    const char *unit = document_text(result, "unit");
    json_t *shape = json_object_get(result, "shape");
    struct grid grid = { .headings = "|>|>|" };

    print_line(stdout, "%s on %s, %s precision%s%s: %s", document_text(result, "kernel"),
               document_text(result, "device"), document_text(result, "precision"),
               json_object_size(shape) ? ", at " : "",
               json_object_size(shape) ? show_values(shape) : "",
               show_amount(document_integer(result, "trials"), "trial"));
    print_resumed(result);
    if (json_object_get(json_object_get(result, "before"), "ms"))
        add_side(&grid, "before", json_object_get(result, "before"), unit);
    if (improved)
        add_side(&grid, "after", json_object_get(result, "after"), unit);
    grid_print(&grid);
    print_conclusion(result, is_standalone);
    if (json_object_get(result, "library"))
        print_evidence(json_object_get(result, "library"));
    if (json_object_get(result, "entry") && !is_standalone)
        printf("  The winner is entry %lld of `paramctl history`%s.\n",
               document_integer(result, "entry"),
               strcmp(document_text(result, "incumbent_origin") ?: "", "pinned") == 0
                   ? ", but a pin outranks it until `paramctl unpin`"
                   : ", and is served from now on");
}

static void add_call(struct grid *grid, const json_t *call)
{
    grid_add(grid, "%s", document_text(call, "call"));
    grid_add(grid, "%s", show_count(document_integer(call, "count")));
    grid_add(grid, "%.4g ms", document_number(call, "ms"));
    grid_add(grid, "%.2f", document_number(call, "gain"));
    if (json_object_get(call, "row"))
        grid_add(grid, "%lld", document_integer(call, "row"));
    else
        grid_add(grid, "-");
}

static void print_calls(json_t *result)
{
    struct grid calls = { .headings = "CALL|>COUNT|>LIBRARY|>GAIN|>ROW" };
    struct grid rows = { .headings = ">ROW|>ENTRY|KERNEL|PRECISION|PARAMETERS" };
    json_t *each;
    size_t i;

    print_line(stdout, "%s, after %s:", document_text(result, "device"),
               show_amount(document_integer(result, "trials"), "trial"));
    print_resumed(result);
    json_array_foreach(json_object_get(result, "calls"), i, each)
        if (document_integer(each, "count") > 0)
            add_call(&calls, each);
    grid_print(&calls);
    json_array_foreach(json_object_get(result, "rows"), i, each) {
        grid_add(&rows, "%zu", i + 1);
        grid_add(&rows, "%lld", document_integer(each, "entry"));
        grid_add_fields(&rows, each, "kernel", "precision", NULL);
        grid_add(&rows, "%s", show_values(json_object_get(each, "params")));
    }
    putchar('\n');
    grid_print(&rows);
    if (json_is_true(json_object_get(result, "improved")))
        printf("Speed-up: %.2f times in the geometric mean, and %.2f at the worst call.\n",
               document_number(result, "speedup"), document_number(result, "worst"));
    else if (document_text(result, "inconclusive"))
        print_line(stdout, "The search is inconclusive: %s.",
                   document_text(result, "inconclusive"));
    else
        puts("Nothing beat the library's own choice beyond the noise.");
    if (strcmp(document_text(result, "incumbent_origin") ?: "", "pinned") == 0)
        puts("A pin outranks any winner until `paramctl unpin`.");
    if (document_integer(result, "unmeasured"))
        printf("%s could not be measured.\n",
               show_amount(document_integer(result, "unmeasured"), "call"));
}

enum exit_code tune_result_show(struct invocation *invocation, json_t *result, struct fault *fault)
{
    if (invocation->options[OPTION_JSON])
        print_json(result);
    else if (json_object_get(result, "calls"))
        print_calls(result);
    else
        print_outcome(result, invocation->is_standalone);
    if (!invocation->options[OPTION_JSON])
        print_workers(result);
    fflush(stdout);
    if (!document_text(result, "not_saved"))
        return EXIT_DONE;
    fault_describe(fault, FAULT_STORAGE, "the result was not saved: %s",
                   document_text(result, "not_saved"));
    return complain(fault);
}
