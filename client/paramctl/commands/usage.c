/* paramctl usage */
#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"

struct usage_listing {
    struct grid grid;
    json_t *row_sets; /* the text of each set of rows that was applied → its number */
    json_t *warnings; /* each key is one */
    double spent_seconds, saved_seconds;
};

static void print_item(void *context, json_t *item)
{
    (void)context;
    print_json(item);
}

/* A set of rows is too long for a column, and most are applied to many calls. */
static json_int_t number_of(json_t *row_sets, const char *applied)
{
    if (!json_object_get(row_sets, applied))
        json_object_set_new(row_sets, applied,
                            json_integer((json_int_t)json_object_size(row_sets) + 1));
    return document_integer(row_sets, applied);
}

static void check_version(json_t *warnings, const json_t *item)
{
    json_auto_t *warning = NULL;

    if (!document_text(item, "installed_version"))
        return;
    warning = json_sprintf("%s uses version %s of the library, so it gets no rows that were tuned "
                           "with the installed %s. `paramctl tune -- COMMAND` tunes its own.",
                           document_text(item, "program"), document_text(item, "library_version"),
                           document_text(item, "installed_version"));
    json_object_set_new(warnings, json_string_value(warning), json_true());
}

static void add_item(void *context, json_t *item)
{
    const char *applied = document_text(item, "applied");
    struct usage_listing *listing = context;
    struct grid *grid = &listing->grid;

    grid_add(grid, "%s", show_user(item));
    grid_add_fields(grid, item, "program", "device", "call", NULL);
    grid_add(grid, "%s", show_count(document_integer(item, "count")));
    grid_add(grid, "%s", show_seconds(document_number(item, "spent_seconds")));
    grid_add(grid, "%s", show_seconds(document_number(item, "saved_seconds")));
    if (applied)
        grid_add(grid, "[%lld]", number_of(listing->row_sets, applied));
    else
        grid_add(grid, "-");
    check_version(listing->warnings, item);
    listing->spent_seconds += document_number(item, "spent_seconds");
    listing->saved_seconds += document_number(item, "saved_seconds");
}

static void print_listing(struct usage_listing *listing)
{
    const char *applied, *warning;
    json_t *number, *unused;

    grid_print(&listing->grid);
    putchar('\n');
    json_object_foreach(listing->row_sets, applied, number)
        print_line(stdout, "[%lld] %s", json_integer_value(number), applied);
    print_line(stdout, "Estimated time spent %s, saved %s", show_seconds(listing->spent_seconds),
               listing->saved_seconds == 0 ? "none" : show_seconds(listing->saved_seconds));
    json_object_foreach(listing->warnings, warning, unused)
        print_line(stdout, "%s", warning);
}

enum exit_code command_usage(struct invocation *invocation)
{
    const bool as_json = invocation->options[OPTION_JSON];
    json_auto_t *arguments = NULL, *row_sets = json_object(), *warnings = json_object();
    struct usage_listing listing = {
        .grid.headings = "USER|PROGRAM|DEVICE|CALL|>COUNT|>SPENT|>SAVED|ROWS",
        .row_sets = row_sets,
        .warnings = warnings,
    };
    struct fault fault;
    int r = options_to_arguments(invocation, invocation->operands[0], NULL, &arguments, &fault);

    if (r == 0)
        r = remote_list(invocation, "usage", arguments, "calls", as_json ? print_item : add_item,
                        &listing, &fault);
    if (listing.grid.count)
        print_listing(&listing);
    else if (r == 0 && !as_json)
        puts("No calls have been recorded; `paramctl run --observe -- COMMAND` records a "
             "program's.");
    return r < 0 ? complain(&fault) : EXIT_DONE;
}
