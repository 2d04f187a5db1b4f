/* paramctl cache */
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"

static const char *show_bytes(json_int_t bytes)
{
    static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
    double amount = (double)bytes / 1024;
    size_t unit = 0;

    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return show_text("%.*f %s", unit > 0, amount, units[unit]);
}

static void add_rows(struct grid *grid, const json_t *holder, const char *who)
{
    json_t *each;
    size_t i;

    json_array_foreach(json_object_get(holder, "libraries"), i, each) {
        if (!document_integer(each, "entries") && !document_integer(each, "hits") &&
            !document_integer(each, "misses"))
            continue;
        grid_add(grid, "%s", who ?: show_user(holder));
        grid_add_fields(grid, each, "library", NULL);
        grid_add(grid, "%s", show_count(document_integer(each, "entries")));
        grid_add(grid, "%s", show_bytes(document_integer(each, "bytes")));
        grid_add(grid, "%s", show_count(document_integer(each, "hits")));
        grid_add(grid, "%s", show_count(document_integer(each, "misses")));
        grid_add(grid, "%.1f s", document_number(each, "saved_seconds"));
    }
}

static void print_cache(json_t *result)
{
    struct grid grid = { .headings = "USER|LIBRARY|>ENTRIES|>SIZE|>HITS|>MISSES|>SAVED" };
    const json_t *users = json_object_get(result, "users");
    json_int_t bytes = 0;
    json_t *each;
    size_t i;

    if (document_integer(result, "limit") == 0) {
        print_line(stdout, "The kernel cache is off.");
        return;
    }
    json_array_foreach(json_object_get(result, "libraries"), i, each)
        bytes += document_integer(each, "bytes");
    print_line(stdout, "The kernel cache holds %s of %s. Since paramd started, it has evicted %s.",
               show_bytes(bytes), show_bytes(document_integer(result, "limit")),
               show_entries(document_integer(result, "evicted")));
    json_array_foreach(users, i, each)
        add_rows(&grid, each, NULL);
    if (json_array_size(users) > 1)
        add_rows(&grid, result, "all");
    grid_print(&grid);
}

static void print_cleared(json_t *result)
{
    print_line(stdout, "Deleted %s.", show_entries(document_integer(result, "entries")));
}

enum exit_code command_cache(struct invocation *invocation)
{
    if (invocation->options[OPTION_CLEAR])
        return remote_show(invocation, "cache_clear", NULL, print_cleared);
    return remote_show(invocation, "cache", NULL, print_cache);
}
