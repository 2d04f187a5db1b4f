/* A file's content is held here as {table key: {"table": header, "slots": {slot key: [row...]}}}.
 * A part replaces the slots that it has rows for, and leaves the others. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tables/base/document.h"
#include "tables/base/packed.h"
#include "tables/formats/autotune_rows.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"
#include "tables/transfer/autotune_merge.h"
#include "tables/transfer/combine.h"
#include "tables/transfer/folder_lock.h"
#include "tables/transfer/import.h"

struct store {
    struct import *import;
    struct current_rows folders;
    enum source_kind kind;
};

static json_t *group_rows(const json_t *rows, const char *const *fields)
{
    json_t *groups = json_object(), *row;
    size_t i;

    json_array_foreach(rows, i, row) {
        AUTO_FREE char *key = rows_slot_key(row, fields);

        json_array_append(rows_list_at(groups, key), row);
    }
    return groups;
}

static json_t *entry_for(json_t *content, json_t *table)
{
    AUTO_FREE char *key = rows_table_key(table);
    json_t *entry = rows_map_at(content, key);

    json_object_update(rows_map_at(entry, "table"), table);
    return entry;
}

static void combine_slots(json_t *slots, json_t *more)
{
    const char *key;
    json_t *rows;

    json_object_foreach(more, key, rows) {
        if (json_object_get(slots, key))
            combine_runs(json_array_get(json_object_get(slots, key), 0), json_array_get(rows, 0));
        else
            json_object_set(slots, key, rows);
    }
}

static json_t *calls_of_slot(const json_t *rows)
{
    return json_object_get(json_object_get(json_array_get(rows, 0), "evidence"), "calls");
}

/* A row that replaces one with evidence keeps the calls that it did not measure, as a loss there
 * still holds. */
static void inherit_calls(json_t *slots, const json_t *earlier)
{
    const char *key;
    json_t *rows;

    json_object_foreach(slots, key, rows)
        json_object_update_missing(calls_of_slot(rows),
                                   calls_of_slot(json_object_get(earlier, key)));
}

/* Within one import neither file is the newer, so the lower gain at each call stands. */
static void keep_lower_gains(json_t *slots, const json_t *earlier)
{
    const char *key, *call;
    json_t *rows, *race;

    json_object_foreach(slots, key, rows) {
        json_object_foreach(calls_of_slot(json_object_get(earlier, key)), call, race) {
            const json_t *own = json_object_get(calls_of_slot(rows), call);

            if (!own || json_number_value(json_array_get(race, 0)) <
                            json_number_value(json_array_get(own, 0)))
                json_object_set(calls_of_slot(rows), call, race);
        }
    }
}

/* Within one import neither file outranks the other, so the user is told which one was kept. */
static void note_rivals(const struct store *store, const json_t *part, const json_t *slots,
                        json_t *more)
{
    size_t rivals = 0;
    const char *key;
    json_t *rows;

    json_object_foreach(more, key, rows)
        rivals += json_object_get(slots, key) && !json_equal(json_object_get(slots, key), rows);
    if (rivals)
        import_tell(&store->import->notes,
                    "%s: replaces what an earlier file gave for %s, in %zu of its rows; `paramctl "
                    "merge` keeps the fastest",
                    document_text(json_object_get(part, "from"), "path"),
                    document_text(json_object_get(part, "table"), "kernel"), rivals);
}

static json_t *content_of_parts(const struct store *store, const json_t *parts)
{
    json_t *content = json_object(), *part;
    size_t i;

    json_array_foreach(parts, i, part) {
        json_t *table = json_object_get(part, "table");
        json_t *slots = rows_map_at(entry_for(content, table), "slots");
        json_auto_t *more =
            group_rows(json_object_get(table, "rows"), source_kinds[store->kind].slot);

        if (store->kind == SOURCE_ROWS)
            note_rivals(store, part, slots, more);
        keep_lower_gains(more, slots);
        if (store->kind == SOURCE_TUNER)
            combine_slots(slots, more);
        else
            json_object_update(slots, more);
    }
    return content;
}

static json_t *content_of_document(const struct store *store, const json_t *document)
{
    json_auto_t *tables = rows_spell_out(document);
    json_t *content = json_object(), *table;
    size_t i;

    json_array_foreach(tables, i, table)
        json_object_update_new(
            rows_map_at(entry_for(content, table), "slots"),
            group_rows(json_object_get(table, "rows"), source_kinds[store->kind].slot));
    return content;
}

static void settle_results(struct store *store, json_t *entry, const json_t *stored_entry)
{
    const char *kernel = document_text(json_object_get(entry, "table"), "kernel"), *key;
    const json_t *stored = json_object_get(stored_entry, "slots");
    json_t *slots = json_object_get(entry, "slots"), *rows;
    struct fault fault;
    void *next;

    json_object_foreach_safe(slots, next, key, rows) {
        if (combine_tuners(kernel, json_array_get(rows, 0),
                           json_array_get(json_object_get(stored, key), 0), &store->folders,
                           &store->import->notes, &fault) < 0) {
            import_tell(&store->import->refusals, "%s", fault.message);
            json_object_del(slots, key);
        }
    }
}

static void count_list(struct tally *tally, const json_t *now, const json_t *before)
{
    if (!before)
        tally->added += json_array_size(now);
    else if (json_equal(now, before))
        tally->unchanged += json_array_size(now);
    else
        tally->changed += json_array_size(now);
}

static void count_slot(struct tally *tally, const json_t *now, const json_t *before)
{
    json_auto_t *places = group_rows(now, rows_place_fields);
    json_auto_t *old_places = group_rows(before, rows_place_fields);
    const char *key;
    json_t *rows;

    json_object_foreach(places, key, rows)
        count_list(tally, rows, json_object_get(old_places, key));
    json_object_foreach(old_places, key, rows)
        tally->removed += json_object_get(places, key) ? 0 : json_array_size(rows);
}

static void count_entry(const struct store *store, struct tally *tally, const json_t *entry,
                        const json_t *stored)
{
    const char *key;
    json_t *rows;

    if (store->kind == SOURCE_SPACE)
        count_list(tally, json_object_get(json_object_get(entry, "table"), "space"),
                   json_object_get(json_object_get(stored, "table"), "space"));
    json_object_foreach(json_object_get(entry, "slots"), key, rows)
        /* libCEED's row without a shape stands for a line of its code, not for a row of its own. */
        if (store->kind != SOURCE_LIBCEED || json_object_get(json_array_get(rows, 0), "shape"))
            count_slot(tally, rows, json_object_get(json_object_get(stored, "slots"), key));
}

/* The shipped rows that a database's file took over are the library's too. */
static void mark_database(json_t *table)
{
    json_t *row;
    size_t i;

    json_array_foreach(json_object_get(table, "rows"), i, row)
        rows_set_provenance(row, PROVENANCE_IMPORTED);
    rows_share_fields(table, (const char *const[]){ "about", NULL });
}

static json_t *tables_of_content(const struct store *store, json_t *content)
{
    const char **keys = rows_sorted_keys(content), *slot;
    json_t *tables = json_array(), *rows;

    for (const char **key = keys; *key; key++) {
        const json_t *entry = json_object_get(content, *key);
        json_t *table = json_object_get(entry, "table"), *all = json_array();

        json_object_foreach(json_object_get(entry, "slots"), slot, rows)
            json_array_extend(all, rows);
        json_object_set_new(table, "rows", all);
        if (store->kind == SOURCE_LIBCEED) /* its rows are short, and many */
            rows_share_fields(table, rows_device_fields);
        if (store->kind == SOURCE_LIBCEED || store->kind == SOURCE_CLBLAST)
            mark_database(table);
        json_array_append(tables, table);
    }
    free(keys);
    return tables;
}

/* NULL for tuners' results, which name their files row by row. */
static json_t *list_sources(const struct store *store, const json_t *stored, const json_t *parts)
{
    json_t *about = json_deep_copy(json_object_get(stored, "about")) ?: json_object(), *part;
    size_t i;

    json_array_foreach(parts, i, part) {
        json_t *from = json_object_get(part, "from");

        if (document_text(part, "label"))
            json_object_set(rows_map_at(about, "sources"), document_text(part, "label"), from);
        else if (store->kind == SOURCE_ROWS)
            json_object_set(about, "last_source", from);
    }
    if (json_object_size(about) > 0)
        return about;
    json_decref(about);
    return NULL;
}

static int read_if_present(const char *folder, const char *file, json_t **document,
                           struct fault *fault)
{
    AUTO_FREE char *path = memory_printf("%s/%s", folder, file);
    const int r = access(path, F_OK) == 0 ? rows_read_document(path, document, fault) : 0;

    if (r < 0)
        fault_append(fault, "; it was left as it is: mend or remove it, and import again");
    return r;
}

/* Lays `brought` over `content`, and counts the differences from `counted`, which may be NULL. */
static void overlay(struct store *store, json_t *content, json_t *brought, const json_t *counted,
                    struct tally *tally)
{
    const char *key;
    json_t *entry;

    json_object_foreach(brought, key, entry) {
        json_t *kept;

        if (store->kind == SOURCE_TUNER)
            settle_results(store, entry, json_object_get(counted, key));
        inherit_calls(json_object_get(entry, "slots"),
                      json_object_get(json_object_get(counted, key), "slots"));
        count_entry(store, tally, entry, json_object_get(counted, key));
        kept = rows_map_at(content, key);
        json_object_update(rows_map_at(kept, "table"), json_object_get(entry, "table"));
        json_object_update(rows_map_at(kept, "slots"), json_object_get(entry, "slots"));
    }
}

/* `tally` replaces the import's once the file is written. */
static int commit_file(struct store *store, const char *file, json_t *document, struct tally tally,
                       struct fault *fault)
{
    AUTO_FREE char *path = memory_printf("%s/%s", store->folders.imported, file);
    const int r = write_table_to_path(path, document, fault);

    if (r >= 0) {
        json_array_append_new(store->import->stored, json_string_nocheck(path));
        tally.files_written += r > 0;
        store->import->tallies[store->kind] = tally;
    }
    return r;
}

static int store_file(struct store *store, const char *file, const json_t *parts,
                      struct fault *fault)
{
    json_auto_t *stored = NULL, *shipped = NULL, *content = NULL, *brought = NULL, *document = NULL;
    const struct tally before = store->import->tallies[store->kind];
    struct tally after = before;

    if (read_if_present(store->folders.imported, file, &stored, fault) < 0 ||
        (!stored && read_if_present(store->folders.shipped, file, &shipped, fault) < 0))
        return -1;
    content = content_of_document(store, stored ?: shipped);
    brought = content_of_parts(store, parts);
    overlay(store, content, brought, stored ? content : NULL, &after);
    if (memcmp(&before, &after, sizeof(after)) == 0) /* every row was refused, or there was none */
        return 0;

    document = rows_new_document(tables_of_content(store, content));
    json_object_set_new(document, "credit", json_string(source_kinds[store->kind].credit));
    json_object_set_new(document, "about", list_sources(store, stored, parts));
    return commit_file(store, file, document, after, fault);
}

/* `lists` are about to replace the slots that they share with `earlier`. */
static void keep_wrong_configs(struct import *import, const json_t *lists, const json_t *earlier)
{
    const json_t *replaced = json_object_get(earlier, "records");
    size_t kept = 0, left_out = 0;
    const char *slot;
    json_t *items;

    json_object_foreach(json_object_get(lists, "records"), slot, items)
        kept += autotune_merge_keep_wrong(items, json_object_get(replaced, slot), &left_out);
    if (kept)
        import_tell(
            &import->notes,
            "Triton configs that stay out of use, as an earlier record found wrong results: %zu",
            kept);
    if (left_out)
        import_tell(&import->notes, "configs left out, as their Triton records had no room: %zu",
                    left_out);
}

/* The slots that the sources have for Triton. As with rows, a later source replaces an earlier. */
static json_t *gather_autotune(struct import *import)
{
    json_t *brought = json_object(), *part, *slots, *items;
    const char *list, *slot;
    size_t i;

    json_array_foreach(import->autotune, i, part) {
        json_auto_t *lists = autotune_rows_by_slot(json_object_get(part, "triton"));
        size_t rivals = 0;

        keep_wrong_configs(import, lists, brought);
        json_object_foreach(lists, list, slots) {
            json_t *earlier = rows_map_at(brought, list);

            json_object_foreach(slots, slot, items)
                rivals += json_object_get(earlier, slot) &&
                          !json_equal(json_object_get(earlier, slot), items);
            json_object_update(earlier, slots);
        }
        if (rivals)
            import_tell(
                &import->notes,
                "%s: replaces %zu Triton records or rules of an earlier file; `paramctl merge` "
                "combines them",
                document_text(part, "path"), rivals);
    }
    return brought;
}

/* One file holds them all, as a Triton kernel's name can be anything. */
static int store_autotune(struct store *store, struct fault *fault)
{
    static const char file[] = "10-exports/triton.json";
    json_auto_t *brought = gather_autotune(store->import), *kernels = json_object();
    json_auto_t *document = NULL, *content = NULL;
    struct tally after = store->import->tallies[store->kind];
    const char *list, *slot;
    json_t *slots, *items;

    if (read_if_present(store->folders.imported, file, &document, fault) < 0)
        return -1;
    document = document ?: rows_new_document(json_array());
    content = autotune_rows_by_slot(json_object_get(document, "triton"));
    keep_wrong_configs(store->import, brought, content);
    json_object_foreach(brought, list, slots) {
        json_object_foreach(slots, slot, items) {
            json_auto_t *first = packed_open_valid(json_array_get(items, 0));

            count_list(&after, items, json_object_get(rows_map_at(content, list), slot));
            json_object_set(kernels, document_text(first, "kernel"), json_true());
        }
        json_object_update(rows_map_at(content, list), slots);
    }
    after.kernels += json_object_size(kernels);
    json_object_set_new(document, "triton", autotune_rows_from_slots(content));
    return commit_file(store, file, document, after, fault);
}

/* They are added to those of earlier imports, since lifting one must be a deliberate step. */
static int store_revocations(struct store *store, struct fault *fault)
{
    static const char file[] = "10-exports/revoked.json";
    json_auto_t *document = NULL;
    json_t *list;
    size_t before;

    if (read_if_present(store->folders.imported, file, &document, fault) < 0)
        return -1;
    document = document ?: rows_new_document(json_array());
    list = rows_list_at(document, "revoked");
    before = json_array_size(list);
    rows_join_revocations(list, store->import->revoked);
    if (commit_file(store, file, document, store->import->tallies[store->kind], fault) < 0)
        return -1;
    if (json_array_size(list) > before)
        import_tell(&store->import->notes,
                    "new revocations of rows: %zu; to lift one, remove it from %s/%s",
                    json_array_size(list) - before, store->folders.imported, file);
    return 0;
}

static void store_kind(struct store *store)
{
    json_auto_t *kernels = json_object();
    struct fault fault;
    const char *file;
    json_t *parts;

    json_object_foreach(store->import->parts[store->kind], file, parts) {
        const json_t *table = json_object_get(json_array_get(parts, 0), "table");

        if (store_file(store, file, parts, &fault) < 0)
            import_tell(&store->import->refusals, "%s", fault.message);
        else
            json_object_set(kernels, document_text(table, "kernel"), json_true());
    }
    store->import->tallies[store->kind].kernels = json_object_size(kernels);
}

void import_store(struct import *import, const char *into, const char *shipped)
{
    struct store store = { import, { shipped, into }, 0 };
    size_t files = json_array_size(import->autotune) + json_array_size(import->revoked);
    struct folder_lock lock;
    struct fault fault;

    for (size_t kind = 0; kind < SOURCE_KIND_COUNT; kind++)
        files += json_object_size(import->parts[kind]);
    if (files == 0)
        return;
    /* Two imports at once would each write back a file without the other's rows. */
    if (folder_lock_take(&lock, into, &fault) < 0) {
        import_tell(&import->refusals, "%s", fault.message);
        return;
    }
    import->stored = json_array();
    /* The databases come first, as they complete the tuners' halves. */
    for (store.kind = 0; store.kind < SOURCE_KIND_COUNT; store.kind++)
        store_kind(&store);
    store.kind = SOURCE_ROWS;
    if (import->autotune && store_autotune(&store, &fault) < 0)
        import_tell(&import->refusals, "%s", fault.message);
    if (import->revoked && store_revocations(&store, &fault) < 0)
        import_tell(&import->refusals, "%s", fault.message);
    folder_lock_release(&lock);
}
