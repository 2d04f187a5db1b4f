#include "daemon/state/history.h"

#include "daemon/unused.h"
#include "tables/base/document.h"

struct loader {
    struct active *active;
    struct map seen; /* slots */
    bool is_stale;
};

/* An entry can be superseded here after a migration, or when two spellings of a name have become
 * one. */
static enum visit load_entry(void *context, json_t *entry, UNUSED struct fault *fault)
{
    struct loader *loader = context;
    const struct slot slot = overrides_slot(entry);

    if (map_put(&loader->seen, slot_key(&slot), loader) || overrides_is_removal(entry))
        loader->is_stale = true;
    else
        active_add(loader->active, entry);
    return VISIT_NEXT;
}

int history_load(struct store *store, struct active *active, bool *is_stale, struct fault *fault)
{
    struct loader loader = { .active = active };
    int r;

    active_remove_all(active);
    r = store_visit(store,
                    "SELECT * FROM active CROSS JOIN choices USING (id) ORDER BY active.id DESC",
                    NULL, load_entry, &loader, fault);
    active_settle(active, r == 0);
    map_free(&loader.seen);
    *is_stale = loader.is_stale;
    return r;
}

static int mark_active(struct store *store, json_int_t id, struct fault *fault)
{
    json_auto_t *values = json_pack("{sI}", "id", id);

    return store_run(store, "INSERT OR IGNORE INTO active VALUES (:id)", values, NULL, fault);
}

int history_rewrite_active(struct store *store, const struct active *active, struct fault *fault)
{
    int r = store_run(store, "DELETE FROM active", NULL, NULL, fault);

    for (size_t i = 0; i < active->group_count; i++)
        for (size_t j = 0; r == 0 && j < active->groups[i]->count; j++)
            r = mark_active(store, active->groups[i]->entries[j].id, fault);
    return r;
}

int history_append(struct store *store, struct active *active, json_t *entry, struct fault *fault)
{
    static const char insert[] =
        "INSERT INTO choices (id, time, user, action, origin, kernel, row)"
        " SELECT max(last_entry, ifnull((SELECT max(id) FROM choices), 0)) + 1,"
        "  :time, :user, :action, :origin, :kernel, :row FROM counters";
    static const char retire[] =
        "DELETE FROM active WHERE id IN (SELECT value FROM json_each(:retired))";
    static const char trim[] = "DELETE FROM choices WHERE id <= :too_old AND id NOT IN active";
    json_auto_t *values = NULL;
    json_int_t id;

    if (store_run(store, insert, entry, NULL, fault) < 0)
        return -1;
    id = sqlite3_last_insert_rowid(store->database);
    json_object_set_new(entry, "id", json_integer(id));
    values = json_pack("{s[] sI}", "retired", "too_old", id - HISTORY_MAX_ENTRIES);
    active_apply(active, entry, json_object_get(values, "retired"));
    if (store_run(store, retire, values, NULL, fault) < 0 ||
        (!overrides_is_removal(entry) && mark_active(store, id, fault) < 0))
        return -1;
    return store_run(store, trim, values, NULL, fault);
}

int history_recall(struct store *store, json_int_t id, json_t *entry, struct fault *fault)
{
    json_auto_t *values = json_pack("{sI}", "id", id), *found = NULL;

    if (store_run(store, "SELECT origin, kernel, row FROM choices WHERE id = :id", values, &found,
                  fault) < 0)
        return -1;
    if (json_object_update(entry, json_array_get(found, 0)) < 0)
        return fault_set(fault, FAULT_NOT_FOUND,
                         "there is no entry %lld; `paramctl history` lists them", id);
    return 0;
}

static json_t *present_entry(const void *ids, json_t *entry)
{
    overrides_summarise(entry);
    json_object_set_new(entry, "active",
                        json_boolean(map_get(ids, (map_key)document_integer(entry, "id"))));
    return entry;
}

int history_list(struct store *store, const struct active *active, json_t *filter,
                 const struct page *page, struct fault *fault)
{
    static const char sql[] =
        "SELECT *, id AS cursor FROM choices WHERE id > :after"
        " AND (:kernel IS NULL OR kernel_key(kernel) = kernel_key(:kernel))"
        " AND (:device IS NULL OR device_key(json_extract(row, '$.device')) = device_key(:device))"
        " AND (:arch IS NULL OR arch_key(json_extract(row, '$.arch')) = arch_key(:arch))"
        " AND ifnull(json_extract(row, '$.precision') = :precision, TRUE)"
        " ORDER BY id";
    AUTO(map_free) struct map ids = active_ids(active);
    const struct page_source source = { "entries", sql, filter, present_entry, &ids, NULL };

    return page_fill(page, store, &source, fault);
}
