/* paramctl import. It needs no daemon, but tells a running one to reload. */
#include <stdlib.h>
#include <sys/stat.h>

#include "client/paramctl/commands/import_t1.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"
#include "tables/base/paths.h"
#include "tables/transfer/import.h"

static size_t count_files_written(const struct import *import)
{
    size_t count = 0;

    for (size_t kind = 0; kind < SOURCE_KIND_COUNT; kind++)
        count += import->tallies[kind].files_written;
    return count;
}

/* Whether `path` is one of the import's files, or a folder above one. */
static bool holds_stored_file(const struct import *import, const char *path)
{
    bool is_found = false;
    json_t *stored;
    size_t i;

    json_array_foreach(import->stored, i, stored) {
        AUTO_FREE char *copy = memory_check(strdup(json_string_value(stored)));

        for (char *end = strchr(copy, '\0'); end && !is_found; end = strrchr(copy, '/')) {
            *end = '\0';
            is_found = paths_are_same_file(copy, path);
        }
    }
    return is_found;
}

/* The daemon is another user, and may be unable to read what was just written. */
static bool has_loaded(struct import *import, const json_t *report)
{
    const size_t before = json_array_size(import->refusals);
    json_t *error;
    size_t i;

    json_array_foreach(json_object_get(report, "load_errors"), i, error)
        if (holds_stored_file(import, document_text(error, "file") ?: ""))
            import_tell(&import->refusals, "the daemon cannot load %s",
                        document_text(error, "message"));
    return json_array_size(import->refusals) == before;
}

/* The daemon watches its folders anyway. Asking makes sure that it has reloaded when we return. */
static bool reload_daemon(struct invocation *invocation, struct import *import, const char *into)
{
    json_auto_t *arguments = json_pack("{sb}", "probe", false), *result = NULL;
    struct fault fault;
    json_t *folder;
    size_t i;

    if (remote_ask(invocation, "reload", arguments, &result, &fault) < 0) {
        if (fault.code != FAULT_NO_DAEMON)
            note("the daemon was not reloaded, and may not read %s: %s", into, fault.message);
        return false;
    }
    json_array_foreach(json_object_get(result, "table_directories"), i, folder)
        if (paths_are_same_file(json_string_value(folder), into))
            return has_loaded(import, result);
    note("the running daemon does not read %s; it reads %s", into,
         show_list(json_object_get(result, "table_directories"), ", "));
    return false;
}

static void print_summary(const struct import *import, const char *into, bool is_reloaded,
                          const json_t *descriptions)
{
    struct grid grid = { .headings = "SOURCE|>KERNELS|>ROWS|>ADDED|>CHANGED|>REMOVED" };
    const size_t written = count_files_written(import), refused = json_array_size(import->refusals);

    for (size_t kind = 0; kind < SOURCE_KIND_COUNT; kind++) {
        const struct tally *tally = &import->tallies[kind];
        const size_t counts[] = { tally->kernels, tally->added + tally->changed + tally->unchanged,
                                  tally->added, tally->changed, tally->removed };

        if (tally->kernels == 0)
            continue;
        grid_add(&grid, "%s", source_kinds[kind].title);
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            grid_add(&grid, "%s", show_count((json_int_t)counts[i]));
    }
    grid_print(&grid);
    for (size_t i = 0; i < json_array_size(descriptions); i++)
        print_line(stdout, "Wrote the description %s.",
                   json_string_value(json_array_get(descriptions, i)));
    if (written)
        print_line(stdout, "Wrote %zu file%s in %s%s.", written, written == 1 ? "" : "s", into,
                   is_reloaded ? "; the daemon has reloaded" : "");
    else if (json_array_size(descriptions) == 0)
        print_line(stdout, "Nothing changed in %s.", into);
    if (refused)
        print_line(stdout, "Refused %zu; see above.", refused);
}

static json_t *summary_to_json(const struct import *import, const char *into, bool is_reloaded)
{
    json_t *sources = json_object();

    for (size_t kind = 0; kind < SOURCE_KIND_COUNT; kind++) {
        const struct tally *tally = &import->tallies[kind];

        if (tally->kernels)
            json_object_set_new(sources, source_kinds[kind].key,
                                json_pack("{sI sI sI sI sI}", "kernels", (json_int_t)tally->kernels,
                                          "added", (json_int_t)tally->added, "changed",
                                          (json_int_t)tally->changed, "unchanged",
                                          (json_int_t)tally->unchanged, "removed",
                                          (json_int_t)tally->removed));
    }
    return json_pack("{so* so sI sb so so}", "into", json_string(into), "sources", sources,
                     "files_written", (json_int_t)count_files_written(import), "reloaded",
                     is_reloaded, "notes", json_incref(import->notes) ?: json_array(), "refused",
                     json_incref(import->refusals) ?: json_array());
}

static enum exit_code conclude(struct invocation *invocation, struct import *import,
                               const char *into, json_t *descriptions)
{
    bool is_reloaded;
    json_t *sentence;
    size_t i;

    json_array_foreach(import->notes, i, sentence)
        note("%s", json_string_value(sentence));
    is_reloaded = count_files_written(import) > 0 && reload_daemon(invocation, import, into);
    json_array_foreach(import->refusals, i, sentence)
        note("%s", json_string_value(sentence));
    if (invocation->options[OPTION_JSON]) {
        json_auto_t *summary = summary_to_json(import, into, is_reloaded);

        if (json_array_size(descriptions))
            json_object_set(summary, "descriptions", descriptions);
        print_json(summary);
    } else {
        print_summary(import, into, is_reloaded, descriptions);
    }
    return import->refusals ? EXIT_FAILED : EXIT_DONE;
}

enum exit_code command_import(struct invocation *invocation)
{
    const char *chosen = invocation->options[OPTION_INTO];
    json_auto_t *descriptions = json_array();
    struct import import = { 0 };
    AUTO_FREE char *layer = NULL, *shipped = NULL;
    enum exit_code code;

    if (chosen && !*chosen)
        return misuse("--into needs a directory");
    /* The service's account must be able to read what root writes. A folder that was chosen may be
     * shared, so it keeps the write permissions that the caller gives. */
    if (paths_scope() == SCOPE_SYSTEM)
        umask(chosen ? umask(0) & 022 : 022);
    layer = paths_imported_tables(paths_scope());
    shipped = paths_shipped("tables");
    for (char **operand = invocation->operands; *operand; operand++)
        if (!import_t1(&import, *operand, chosen, descriptions))
            import_gather(&import, *operand);
    import_store(&import, chosen ?: layer, shipped);
    code = conclude(invocation, &import, chosen ?: layer, descriptions);
    import_free(&import);
    return code;
}
