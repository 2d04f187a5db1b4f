/* paramctl devices, kernels, space, jobs and cancel */
#include "client/paramctl/commands/listings.h"

#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/standalone/standalone.h"
#include "tables/base/document.h"
#include "tables/values/typed_value.h"

static const char *show_backends(const json_t *device)
{
    json_auto_t *names = json_array();
    const char *name;
    json_t *backend;

    json_object_foreach(json_object_get(device, "backends"), name, backend)
        json_array_append_new(names,
                              json_sprintf("%s:%lld", name, document_integer(backend, "index")));
    return show_list(names, " ");
}

static void print_device(const json_t *device)
{
    const json_t *limits = json_object_get(device, "limits");
    json_auto_t *kind = json_pack("[s* s* s*]", document_text(device, "vendor"),
                                  document_text(device, "type"), document_text(device, "arch"));

    print_line(stdout, "%-2lld %s", document_integer(device, "id"), document_text(device, "name"));
    print_line(stdout, "   kind        %s", show_list(kind, ", "));
    print_line(stdout, "   back ends   %s", show_backends(device));
    print_line(stdout, "   driver      %s", document_text(device, "driver") ?: "-");
    if (document_text(device, "uuid"))
        print_line(stdout, "   UUID        %s", document_text(device, "uuid"));
    print_line(stdout, "   limits      %s threads a group, %s KiB of local memory",
               show_count(document_integer(limits, "work_group")),
               show_count(document_integer(limits, "local_bytes") / 1024));
    print_line(stdout, "   precisions  %s", show_list(json_object_get(device, "precisions"), " "));
}

void print_devices(json_t *result)
{
    const bool is_probing = document_flag(result, "probing");
    const char *name;
    json_t *each;
    size_t i;

    json_array_foreach(json_object_get(result, "devices"), i, each)
        print_device(each);
    if (is_probing)
        puts(
            "The drivers are still being asked for their devices. Lookups by name work meanwhile.");
    else if (json_array_size(json_object_get(result, "devices")) == 0)
        puts("No device was found. Lookups by name work without one.");
    json_object_foreach(json_object_get(result, "backends"), name, each)
        if (document_text(each, "note"))
            print_line(stdout, "%s: %s", name, document_text(each, "note"));
}

enum exit_code command_devices(struct invocation *invocation)
{
    return remote_show(invocation, "devices", NULL, print_devices);
}

static void print_kernels(json_t *result)
{
    struct grid grid = { .headings = "KERNEL|>ROWS|TUNABLE|PRECISION|SHAPE|PARAMETERS" };
    json_t *kernel;
    size_t i;

    json_array_foreach(json_object_get(result, "kernels"), i, kernel) {
        grid_add_fields(&grid, kernel, "kernel", NULL);
        grid_add(&grid, "%s", show_count(document_integer(kernel, "rows")));
        grid_add(&grid, "%s", document_flag(kernel, "tunable") ? "yes" : "no");
        grid_add_fields(&grid, kernel, "default_precision", NULL);
        grid_add(&grid, "%s", show_list(json_object_get(kernel, "shape"), " "));
        grid_add(&grid, "%s", show_list(json_object_get(kernel, "params"), " "));
    }
    json_array_foreach(json_object_get(result, "triton"), i, kernel) {
        grid_add_fields(&grid, kernel, "kernel", NULL);
        grid_add(&grid, "%s",
                 show_count(document_integer(kernel, "records") + document_integer(kernel, "pins") +
                            document_integer(kernel, "bans")));
        grid_add(&grid, "by run");
        grid_add_fields(&grid, kernel, "default_precision", "shape", "params", NULL);
    }
    grid_print(&grid);
}

enum exit_code command_kernels(struct invocation *invocation)
{
    return remote_show(invocation, "kernels", NULL, print_kernels);
}

static const char *show_axis_values(const json_t *axis)
{
    json_auto_t *texts = json_array();
    json_t *value;
    size_t i;

    json_array_foreach(json_object_get(axis, "values"), i, value) {
        AUTO_FREE char *text = typed_value_format(value);

        json_array_append_new(texts, json_string(text));
    }
    return document_text(axis, "range") ?: show_list(texts, ",");
}

static void print_space(json_t *result)
{
    struct grid grid = { .headings = "NAME|MACRO|VALUES|>COUNT" };
    json_t *constraints = json_object_get(result, "constraints"), *each;
    size_t i;

    json_array_foreach(json_object_get(result, "axes"), i, each) {
        grid_add_fields(&grid, each, "name", "macro", NULL);
        grid_add(&grid, "%s", show_axis_values(each));
        grid_add(&grid, "%s", show_count(document_integer(each, "count")));
    }
    grid_print(&grid);
    print_line(stdout, "%s has %s variants%s", document_text(result, "kernel"),
               show_digits(document_text(result, "variants") ?: ""),
               json_array_size(constraints) ? ", before these constraints:" : ".");
    json_array_foreach(constraints, i, each) {
        const char *version = document_text(each, "before_library");

        print_line(stdout, "  %s%s%s", document_text(each, "rule"),
                   version ? ", for libraries before " : "", version ?: "");
    }
    if (json_array_size(constraints) && document_text(result, "valid"))
        print_line(stdout, "Valid variants: %s.", show_digits(document_text(result, "valid")));
    else if (json_array_size(constraints))
        puts("The valid variants were not counted, as that would take long.");
}

enum exit_code command_space(struct invocation *invocation)
{
    const char *kernel = invocation->operands[0];
    json_auto_t *arguments =
        json_pack("{so sb}", "kernel", json_string_nocheck(kernel), "valid", true);

    if (standalone_is_file(kernel) && !invocation->is_standalone)
        return standalone_run(invocation, command_space);
    return remote_show(invocation, "space", arguments, print_space);
}

void print_jobs(json_t *result)
{
    struct grid grid = {
        .headings = ">JOB|KIND|STATE|DEVICE|KERNEL|PRECISION|>TRIALS|USER|SINCE|>PRIORITY"
    };
    json_t *job;
    size_t i;

    json_array_foreach(json_object_get(result, "jobs"), i, job) {
        grid_add(&grid, "%lld", document_integer(job, "job"));
        grid_add_fields(&grid, job, "kind", json_object_get(job, "outcome") ? "outcome" : "state",
                        "device", "kernel", "precision", NULL);
        grid_add(&grid, "%s",
                 json_object_get(job, "trials") ? show_count(document_integer(job, "trials"))
                                                : "-");
        grid_add(&grid, "%s", show_user(job));
        grid_add(&grid, "%s", show_time(document_integer(job, "time")));
        grid_add(&grid, "%lld", document_integer(job, "priority"));
    }
    if (grid.count == 0)
        puts("No jobs.");
    grid_print(&grid);
}

enum exit_code command_jobs(struct invocation *invocation)
{
    return remote_show(invocation, "jobs", NULL, print_jobs);
}

static void print_cancelled(json_t *result)
{
    printf("Cancelled job %lld.\n", document_integer(result, "job"));
}

enum exit_code command_cancel(struct invocation *invocation)
{
    return remote_show_for_id(invocation, "cancel", "job", print_cancelled);
}
