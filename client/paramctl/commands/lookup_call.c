/* paramctl lookup --call: the rows that one call would get under `paramctl run`. */
#include "client/paramctl/options.h"
#include "client/paramctl/own_device.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"

static void print_choice(json_t *result)
{
    const char *device = document_text(json_object_get(result, "identity"), "name");
    json_t *rows = json_object_get(result, "rows"), *params;
    struct grid grid = { .headings = "KERNEL|PARAMETERS" };
    const char *kernel;

    print_line(stdout, "%s on %s, with library version %s", document_text(result, "call"),
               device ?: "no device", document_text(result, "library_version") ?: "unknown");
    json_object_foreach(rows, kernel, params) {
        grid_add(&grid, "%s", kernel);
        grid_add(&grid, "%s", show_values(params));
    }
    grid_print(&grid);
    if (json_object_size(rows) == 0)
        puts("The library's own choice runs.");
    else if (json_object_get(result, "gain"))
        printf("Expected speed: %.2f times the library's own.\n", document_number(result, "gain"));
}

static void add_row(struct grid *grid, const char *outcome, const char *kernel, json_t *params,
                    const json_t *entry)
{
    grid_add(grid, "%s", outcome);
    grid_add(grid, "%s", kernel ?: "-");
    grid_add_fields(grid, entry, "reason", "source", NULL);
    grid_add(grid, "%s", show_values(params));
}

static void print_explained(json_t *result)
{
    struct grid grid = { .headings = "OUTCOME|KERNEL|WHY|FROM|PARAMETERS" };
    json_t *each;
    size_t i;

    print_choice(result);
    json_array_foreach(json_object_get(result, "considered"), i, each) {
        void *first = json_object_iter(json_object_get(each, "rows"));

        add_row(&grid, document_flag(each, "applied") ? "applied" : "passed over",
                json_object_iter_key(first), json_object_iter_value(first), each);
    }
    json_array_foreach(json_object_get(result, "withheld"), i, each)
        add_row(&grid, "withheld", document_text(each, "kernel"), json_object_get(each, "params"),
                each);
    puts(grid.count ? "\nRows considered:" : "\nThis device has no row for the routine's kernels.");
    grid_print(&grid);
}

enum exit_code lookup_call(struct invocation *invocation)
{
    const char *device = invocation->operands[0];
    json_auto_t *arguments = NULL;
    struct fault fault;

    if (invocation->operand_count > 1 || invocation->options[OPTION_SHAPE] ||
        invocation->options[OPTION_PRECISION] || invocation->options[OPTION_FORMAT])
        return misuse(
            "--call stands for the kernel, --precision and --shape, and takes no --format");
    if (own_device_for_lookup(invocation, &device, &fault) < 0 ||
        options_to_arguments(invocation, device, NULL, &arguments, &fault) < 0)
        return complain(&fault);
    if (invocation->options[OPTION_MEASURED_ONLY])
        json_object_set_new(arguments, "measured_only", json_true());
    return remote_show(invocation, "choose", arguments,
                       invocation->options[OPTION_EXPLAIN] ? print_explained : print_choice);
}
