/* paramctl status and reload */
#include "client/paramctl/commands/status.h"

#include "client/paramctl/commands/listings.h"
#include "client/paramctl/commands/metrics.h"
#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"
#include "tables/values/owner.h"

enum {
    FALLBACKS_SHOWN = 15,
};

size_t status_print_errors(FILE *to, const char *prefix, const json_t *report)
{
    const char *state_error = document_text(json_object_get(report, "state"), "error");
    json_t *errors = json_object_get(report, "load_errors"), *error;
    size_t i;

    json_array_foreach(errors, i, error)
        print_line(to, "%s%s%s", prefix, document_text(error, "message"),
                   document_flag(error, "serving_last_good")
                       ? "; its last good version goes on serving"
                       : "");
    if (state_error)
        print_line(to, "%s%s; nothing new can be saved", prefix, state_error);
    return json_array_size(errors) + (state_error != NULL);
}

static void print_totals(const json_t *report)
{
    print_line(stdout, "%s for %s in %s", show_amount(document_integer(report, "rows"), "row"),
               show_amount(document_integer(report, "kernels"), "kernel"),
               show_amount((json_int_t)json_array_size(json_object_get(report, "files")), "file"));
}

static void print_policy(const json_t *status)
{
    const char *hold;
    json_t *each;
    size_t i;

    print_line(stdout, "Node %s, tables %s, delivery %s, %s", document_text(status, "node"),
               document_text(status, "checksum"), document_text(status, "delivery"),
               show_amount(document_integer(status, "revocations"), "revocation"));
    json_array_foreach(json_object_get(status, "device_rows"), i, each)
        print_line(stdout,
                   "Rows for %s: %lld stale; withheld: %lld failed, %lld revoked, %lld unverified",
                   document_text(each, "device"), document_integer(each, "stale"),
                   document_integer(each, "failed"), document_integer(each, "revoked"),
                   document_integer(each, "unverified"));
    json_object_foreach(json_object_get(status, "holds"), hold, each)
        print_line(stdout, "Held for %s since %s", hold, show_time(json_integer_value(each)));
}

static void print_layers(const json_t *status)
{
    struct grid grid = { .headings = "TABLES, LOWEST RANK FIRST|>FILES|>ROWS" };
    json_t *directory, *file;
    size_t layer, i;

    json_array_foreach(json_object_get(status, "table_directories"), layer, directory) {
        json_int_t files = 0, rows = 0;

        json_array_foreach(json_object_get(status, "files"), i, file) {
            if (document_integer(file, "layer") == (json_int_t)layer) {
                files++;
                rows += document_integer(file, "rows");
            }
        }
        grid_add(&grid, "%s", json_string_value(directory));
        grid_add(&grid, "%s", show_count(files));
        grid_add(&grid, "%s", show_count(rows));
    }
    grid_print(&grid);
}

static void print_lookups(const json_t *status)
{
    struct grid grid = { .headings = ">LOOKUPS|FELL BACK TO|DEVICE|KERNEL|PRECISION" };
    const json_t *lookups = json_object_get(status, "lookups");
    const json_t *fallbacks = json_object_get(status, "fallbacks");

    print_line(stdout, "Lookups by match: %s device, %s arch, %s vendor, %s default",
               show_count(document_integer(lookups, "device")),
               show_count(document_integer(lookups, "arch")),
               show_count(document_integer(lookups, "vendor")),
               show_count(document_integer(lookups, "default")));
    for (size_t i = 0; i < json_array_size(fallbacks) && i < FALLBACKS_SHOWN; i++) {
        const json_t *fallback = json_array_get(fallbacks, i);

        grid_add(&grid, "%s", show_count(document_integer(fallback, "count")));
        grid_add_fields(&grid, fallback, "match", "device", "kernel", "precision", NULL);
    }
    if (grid.count)
        puts("These lookups found no row for their device:");
    grid_print(&grid);
}

static void print_usage(const json_t *usage)
{
    struct grid grid = { .headings = ">SPENT|>COUNT|DEVICE|CALL" };
    json_t *call;
    size_t i;

    if (document_integer(usage, "calls") == 0) {
        puts("No CLBlast calls have been recorded; `paramctl run --observe -- COMMAND` records a "
             "program's.");
        return;
    }
    print_line(stdout, "%s recorded; estimated time spent %s, saved %s",
               show_amount(document_integer(usage, "calls"), "call"),
               show_seconds(document_number(usage, "spent_seconds")),
               document_number(usage, "saved_seconds") == 0
                   ? "none"
                   : show_seconds(document_number(usage, "saved_seconds")));
    if (document_integer(usage, "dropped"))
        print_line(stdout, "Since the start, %s of cheap calls went to keep the quotas.",
                   show_amount(document_integer(usage, "dropped"), "row"));
    if (document_text(usage, "warning"))
        print_line(stdout, "%s.", document_text(usage, "warning"));
    json_array_foreach(json_object_get(usage, "worth_tuning"), i, call) {
        grid_add(&grid, "%s", show_seconds(document_number(call, "spent_seconds")));
        grid_add(&grid, "%s", show_count(document_integer(call, "count")));
        grid_add_fields(&grid, call, "device", "call", NULL);
    }
    if (grid.count)
        puts("These have not been measured, and are worth tuning with `paramctl tune DEVICE "
             "--usage`:");
    grid_print(&grid);
}

const char *status_describe_autotune(const json_t *status)
{
    const json_t *counts = json_object_get(status, "triton");

    return show_text("Triton: %s: %lld unchecked, %lld disputed, %lld with a wrong config; "
                     "since the start: %lld served, %lld tuned, %lld evicted",
                     show_amount(document_integer(counts, "records"), "record"),
                     document_integer(counts, "unchecked"), document_integer(counts, "disputed"),
                     document_integer(counts, "wrong"), document_integer(counts, "served"),
                     document_integer(counts, "tuned"), document_integer(counts, "evicted"));
}

static void print_launch_records(const json_t *status)
{
    const json_int_t count = document_integer(json_object_get(status, "triton"), "launch_records");

    if (count > 0)
        print_line(stdout, "Triton's launches: %s", show_amount(count, "record"));
}

const char *status_describe_fleet_problem(const json_t *status)
{
    const json_t *fleet = json_object_get(status, "fleet");

    if (!document_text(fleet, "problem"))
        return NULL;
    return show_text("the fleet store: %s (%s unsent)", document_text(fleet, "problem"),
                     show_amount(document_integer(fleet, "unsent"), "result"));
}

static void print_fleet(const json_t *status)
{
    const json_t *fleet = json_object_get(status, "fleet");

    if (fleet)
        print_line(stdout,
                   "Fleet: %lld fetched, %lld not found, %lld rejected, %lld sent, %lld unsent",
                   document_integer(fleet, "hits"), document_integer(fleet, "misses"),
                   document_integer(fleet, "rejected"), document_integer(fleet, "sent"),
                   document_integer(fleet, "unsent"));
    if (status_describe_fleet_problem(status))
        print_line(stdout, "error: %s", status_describe_fleet_problem(status));
}

/* Ordinary users know who they are. */
static void print_caller(const json_t *status)
{
    const char *name = document_text(status, "user");

    if (owner_is_guest(name))
        print_line(
            stdout,
            "You are %s: the daemon cannot trust a uid from your container, and keeps no Triton "
            "records or compiled kernels for you. A tenant's socket would give you those.",
            name);
    else if (name)
        print_line(stdout, "You are %s.", name);
}

static void print_status(json_t *status)
{
    print_line(stdout, "paramd %s on %s, process %lld, since %s", document_text(status, "version"),
               document_text(status, "socket"), document_integer(status, "pid"),
               show_time(document_integer(status, "started")));
    print_caller(status);
    print_line(stdout, "%s, %s, %s, %s, %s",
               show_amount(document_integer(status, "connections"), "connection"),
               show_amount(document_integer(status, "requests"), "request"),
               show_amount(document_integer(status, "errors"), "error"),
               show_amount(document_integer(status, "refusals"), "refusal"),
               show_amount(document_integer(status, "reloads"), "reload"));
    print_line(stdout, "%s, %s and %s in %s", show_amount(document_integer(status, "pins"), "pin"),
               show_amount(document_integer(status, "winners"), "winner"),
               show_amount(document_integer(status, "verdicts"), "verdict"),
               document_text(json_object_get(status, "state"), "path"));
    print_totals(status);
    puts(status_describe_autotune(status));
    print_launch_records(status);
    print_fleet(status);
    print_policy(status);
    status_print_errors(stdout, "error: ", status);
    putchar('\n');
    print_layers(status);
    putchar('\n');
    print_devices(status);
    putchar('\n');
    print_jobs(status);
    putchar('\n');
    print_lookups(status);
    if (json_object_get(status, "usage")) {
        putchar('\n');
        print_usage(json_object_get(status, "usage"));
    }
}

int status_fetch(struct invocation *invocation, json_t **status, struct fault *fault)
{
    json_auto_t *arguments = json_pack("{sb}", "usage", true);

    return remote_ask(invocation, "status", arguments, status, fault);
}

enum exit_code command_status(struct invocation *invocation)
{
    static const char *const formats[] = { "text", "prometheus", NULL };
    json_auto_t *status = NULL;
    struct fault fault;
    const int format = options_format(invocation, formats, &fault);

    if (format < 0 || status_fetch(invocation, &status, &fault) < 0)
        return complain(&fault);
    if (invocation->options[OPTION_JSON])
        print_json(status);
    else if (format)
        print_metrics(status);
    else
        print_status(status);
    return EXIT_DONE;
}

enum exit_code command_reload(struct invocation *invocation)
{
    json_auto_t *report = NULL;
    struct fault fault;

    if (remote_ask(invocation, "reload", NULL, &report, &fault) < 0)
        return complain(&fault);
    if (invocation->options[OPTION_JSON])
        print_json(report);
    else
        print_totals(report);
    if (!document_has_text(report, "delivery", "on"))
        note("delivery is \"%s\"", document_text(report, "delivery"));
    return status_print_errors(stderr, "error: ", report) ? EXIT_FAILED : EXIT_DONE;
}
