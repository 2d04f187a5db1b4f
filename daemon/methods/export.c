/* This node's pins, winners and bans of rows, and the caller's own, as a table file. */
#include "daemon/daemon.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/user_rows.h"
#include "daemon/state/verdicts.h"
#include "tables/base/document.h"
#include "tables/formats/rows.h"

enum {
    PAGE_BYTES = 2 * 1024 * 1024, /* as JSON text */
};

/* Each kernel's entries are put together, so that they become one table. */
static void add_entries(json_t *entries, enum origin origin, json_t *all)
{
    json_auto_t *by_kernel = json_object();
    const char *kernel;
    json_t *each;
    size_t i;

    json_array_foreach(entries, i, each) {
        json_object_set_new(each, "origin", json_integer(origin));
        json_array_append(rows_list_at(by_kernel, document_text(each, "kernel")), each);
    }
    json_object_foreach(by_kernel, kernel, each)
        json_array_extend(all, each);
}

static json_int_t version_of(const json_t *entries)
{
    map_key key = KEY_START;

    for (size_t i = 0; i < json_array_size(entries); i++)
        key = key_add_number(key, (uint64_t)document_integer(json_array_get(entries, i), "id"));
    return (json_int_t)(key >> 1);
}

/* The row will be used where its kernel's description may be missing. */
static json_t *export_row(const struct catalog *catalog, const json_t *entry)
{
    json_t *row = json_copy(json_object_get(entry, "row"));
    const struct kernel *kernel;
    struct fault ignored;

    if (catalog_find_kernel(catalog, document_text(entry, "kernel"), &kernel, &ignored) == 0 &&
        kernel->description)
        json_object_set_new(row, "requires",
                            requirement_derive(kernel->description, row, false, LIBRARY_NEWEST));
    return row;
}

/* A row that this node withholds must not be exported to other nodes. */
static bool is_withheld(const struct catalog *catalog, const json_t *entry)
{
    struct fault ignored;

    return active_check(entry, &ignored) < 0 ||
           verdicts_has_failed(catalog, document_text(entry, "kernel"),
                               json_object_get(entry, "row"));
}

static bool share_a_table(const json_t *entry, const json_t *other)
{
    return json_equal(json_object_get(entry, "kernel"), json_object_get(other, "kernel")) &&
           document_integer(entry, "origin") == document_integer(other, "origin");
}

/* Moves `next` past the entries that fit `room`, and returns their document. */
static json_t *make_page(const struct catalog *catalog, const json_t *entries, size_t *next,
                         size_t room)
{
    json_t *tables = json_array(), *rows = NULL;
    const json_t *last = NULL;
    json_int_t failed = 0;

    for (size_t size = 0; *next < json_array_size(entries) && size < room; ++*next) {
        const json_t *entry = json_array_get(entries, *next);
        json_t *row;

        if (is_withheld(catalog, entry)) {
            failed++;
            continue;
        }
        if (!share_a_table(entry, last)) {
            rows = json_array();
            json_array_append_new(tables, json_pack("{ss so}", "kernel",
                                                    document_text(entry, "kernel"), "rows", rows));
        }
        last = entry;
        row = export_row(catalog, entry);
        size += json_dumpb(row, NULL, 0, JSON_COMPACT);
        json_array_append_new(rows, row);
    }
    return json_pack("{si so s{sI}}", "format", TABLE_FORMAT, "tables", tables, "about", "failed",
                     failed);
}

static void add_bans(const json_t *bans, json_t *document)
{
    json_t *entry;
    size_t i;

    json_array_foreach(bans, i, entry)
        json_array_append(rows_list_at(document, "revoked"), json_object_get(entry, "row"));
}

/* The input has the "owner", and the request's "after" unless that wants everything at once. */
static int export_page(struct disk_thread *disk, struct disk_task *task)
{
    const json_t *after = json_object_get(task->input, "after");
    json_auto_t *entries = json_array(), *pins = active_list(&disk->state.active, ORIGIN_PINNED),
                *winners = active_list(&disk->state.active, ORIGIN_TUNED),
                *bans = active_list(&disk->state.active, ORIGIN_BANNED);
    size_t next = (size_t)json_integer_value(after);

    /* An empty export would look like a node with nothing tuned. */
    if (!disk->state.store.database) {
        task->fault = disk->state.store.problem;
        return -1;
    }
    if (user_rows_read(&disk->sources.user_rows, document_text(task->input, "owner"), winners, bans,
                       &task->fault) < 0)
        return -1;
    add_entries(pins, ORIGIN_PINNED, entries);
    add_entries(winners, ORIGIN_TUNED, entries);
    task->result = make_page(&disk->latest->catalog, entries, &next, after ? PAGE_BYTES : SIZE_MAX);
    if (json_integer_value(after) == 0)
        add_bans(bans, task->result);
    if (after)
        json_object_update_new(
            task->result, json_pack("{sI so}", "version", version_of(entries), "next",
                                    next < json_array_size(entries) ? json_integer((json_int_t)next)
                                                                    : json_null()));
    return 0;
}

int method_export(struct rpc *rpc, struct fault *fault)
{
    int64_t after = 0;
    const bool is_paged = object_integer(rpc->arguments->of[ARG_AFTER], &after);

    if (after < 0)
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "'after' must be 0, or the 'next' of an earlier reply");
    return disk_serve(&rpc->daemon->disk, rpc, export_page,
                      json_pack("{ss so*}", "owner", rpc->user->owner, "after",
                                is_paged ? json_integer(after) : NULL),
                      fault);
}
