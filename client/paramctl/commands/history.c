/* paramctl history and prune */
#include <stdlib.h>

#include "client/paramctl/autotune/entries.h"
#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/results.h"
#include "tables/base/document.h"

enum {
    SECONDS_PER_DAY = 24 * 3600,
};

static const char ENTRY_HEADINGS[] =
    ">ENTRY|WHEN|USER|ACTION|ACTIVE|KERNEL|PRECISION|DEVICE|PARAMETERS";
static const char RUN_HEADINGS[] = ">JOB|WHEN|OUTCOME|KERNEL|PRECISION|DEVICE|>BEFORE|>AFTER|SHAPE";

static void add_entry(void *grid, json_t *entry)
{
    const json_t *row = json_object_get(entry, "row"),
                 *evidence = json_object_get(entry, "evidence");
    const bool is_active = document_flag(entry, "active");

    grid_add(grid, "%lld", document_integer(entry, "id"));
    grid_add(grid, "%s", show_time(document_integer(entry, "time")));
    grid_add(grid, "%s", show_user(entry));
    grid_add_fields(grid, entry, "action", NULL);
    grid_add(grid, "%s", is_active ? document_text(entry, "origin") : "-");
    grid_add_fields(grid, entry, "kernel", NULL);
    grid_add_fields(grid, row, "precision", NULL);
    grid_add(grid, "%s", show_row_devices(row));
    if (evidence)
        grid_add(grid, "%s (won %lld and lost %lld of %s)", show_row_params(row),
                 document_integer(evidence, "won"), document_integer(evidence, "lost"),
                 show_amount(document_integer(evidence, "calls"), "call"));
    else
        grid_add(grid, "%s", show_row_params(row));
}

static void add_run(struct grid *grid, const struct search_run *run)
{
    const struct tune_standing *before = &run->at_shape.before, *after = &run->at_shape.after;
    const char *unit = run->started.search.unit;

    grid_add(grid, "%lld", (long long)run->job);
    grid_add(grid, "%s", show_time(run->time));
    grid_add(grid, "%s", run->outcome ?: "unfinished");
    grid_add(grid, "%s", run->kernel);
    grid_add(grid, "%s", run->precision);
    grid_add(grid, "%s", run->device);
    grid_add(grid, "%s", show_speed(before->ms, before->rate, unit));
    if (run->for_calls.speedup > 0)
        grid_add(grid, "%.2f times", run->for_calls.speedup);
    else
        grid_add(grid, "%s", show_speed(after->ms, after->rate, unit));
    grid_add(grid, "%s", show_variant(&run->started.search.setting.shape, NULL));
}

static int print_as_text(struct invocation *invocation, json_t *arguments, const json_t *runs,
                         struct fault *fault)
{
    struct grid grid = { .headings = ENTRY_HEADINGS };
    const int autotune = entries_print(invocation, fault);
    const int r = autotune < 0 ? -1
                               : remote_list(invocation, "history", arguments, "entries", add_entry,
                                             &grid, fault);

    if (r == 0 && autotune == 0 && grid.count == 0)
        puts("No pins or winners were found.");
    if (autotune > 0 && grid.count)
        putchar('\n');
    grid_print(&grid);
    if (r < 0 || json_array_size(runs) == 0)
        return r;
    putchar('\n');
    grid.headings = RUN_HEADINGS;
    for (size_t i = json_array_size(runs); i-- > 0;) {
        AUTO(arena_free) struct arena arena = { 0 };
        struct search_run run;

        if (search_run_read(&run, json_array_get(runs, i), &arena))
            add_run(&grid, &run);
    }
    grid_print(&grid);
    return 0;
}

static void print_list_item(void *context, json_t *item)
{
    size_t *count = context;

    if ((*count)++)
        fputs(", ", stdout);
    print_json_part(item);
}

static void print_autotune_item(void *context, json_t *item)
{
    if (*(size_t *)context == 0)
        fputs(", \"triton\": [", stdout);
    print_list_item(context, item);
}

/* It is one object, but there can be too many entries to hold them all in memory. */
static int print_as_json(struct invocation *invocation, json_t *arguments, json_t *runs,
                         struct fault *fault)
{
    size_t count = 0;

    fputs("{\"entries\": [", stdout);
    if (remote_list(invocation, "history", arguments, "entries", print_list_item, &count, fault) <
        0)
        return -1;
    fputs("], \"runs\": ", stdout);
    print_json_part(runs);
    count = 0;
    if (entries_visit(invocation, print_autotune_item, &count, fault) < 0)
        return -1;
    puts(count ? "]}" : "}");
    return 0;
}

enum exit_code command_history(struct invocation *invocation)
{
    json_auto_t *arguments = NULL, *runs = json_array();
    struct fault fault;
    int r;

    if (options_to_filter(invocation, invocation->operands, &arguments, &fault) < 0 ||
        remote_list(invocation, "runs", arguments, "runs", remote_collect, runs, &fault) < 0)
        return complain(&fault);
    if (invocation->options[OPTION_JSON])
        r = print_as_json(invocation, arguments, runs, &fault);
    else
        r = print_as_text(invocation, arguments, runs, &fault);
    return r < 0 ? complain(&fault) : EXIT_DONE;
}

static void print_pruned(json_t *removed)
{
    print_line(stdout, "Removed history entries: %s, searches: %s, trials: %s, usage rows: %s",
               show_count(document_integer(removed, "entries")),
               show_count(document_integer(removed, "runs")),
               show_count(document_integer(removed, "trials")),
               show_count(document_integer(removed, "usage")));
    if (document_integer(removed, "records"))
        print_line(stdout, "Removed Triton records: %s",
                   show_count(document_integer(removed, "records")));
}

enum exit_code command_prune(struct invocation *invocation)
{
    const char *text = invocation->options[OPTION_OLDER_THAN];
    json_auto_t *arguments = NULL;
    double days;
    char *end;

    if (!text)
        return misuse("prune needs --older-than DAYS");
    days = strtod(text, &end);
    arguments = json_pack("{sf}", "older_than", days * SECONDS_PER_DAY); /* NULL unless finite */
    if (end == text || *end || days < 0 || !arguments)
        return misuse("--older-than: '%s' is not a number of days", text);
    return remote_show(invocation, "prune", arguments, print_pruned);
}
