#include "daemon/state/autotune_table.h"

#include "daemon/log.h"
#include "daemon/unused.h"
#include "tables/autotune/choose.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/device/names.h"
#include "tables/values/owner.h"

#define IS_SELECTED                                                                                \
    " user = :user AND (:device IS NULL OR device = :device)"                                      \
    " AND (:kernel IS NULL OR kernel = :kernel)"
#define IS_PROMOTABLE " kind = 'own' AND (checked OR :unchecked IS NOT NULL) AND" IS_SELECTED

#define FIRST_UNSAVED_CURSOR (INT64_C(1) << 48) /* above any row's id */

static void log_unreadable(const json_t *row, const struct fault *fault)
{
    log_line(LOG_WARNING, "skipped row %lld of the state database's Triton table: %s",
             document_integer(row, "id"), fault->message);
}

static enum visit load_own(void *records, json_t *row, UNUSED struct fault *fault)
{
    struct fault why;

    if (own_records_load(records, row, &why) < 0)
        log_unreadable(row, &why);
    return VISIT_NEXT;
}

int autotune_table_load_own(struct store *store, struct own_records *records, struct fault *fault)
{
    static const char sql[] = "SELECT id, user, time, CAST(item AS TEXT) AS item FROM triton"
                              " WHERE kind = 'own' ORDER BY time, id";

    return store_visit(store, sql, NULL, load_own, records, fault);
}

/* AUTOTUNE_RULE_KINDS for a record. */
static enum autotune_rule_kind rule_kind_of(const json_t *row)
{
    enum autotune_rule_kind kind = 0;

    while (kind < AUTOTUNE_RULE_KINDS && !document_has_text(row, "kind", autotune_rule_name(kind)))
        kind++;
    return kind;
}

static enum visit load_shared(void *set, json_t *row, UNUSED struct fault *fault)
{
    const enum autotune_rule_kind kind = rule_kind_of(row);
    json_t *item = json_object_get(row, "item");
    struct fault why;
    const int r = kind == AUTOTUNE_RULE_KINDS ? autotune_set_add_record(set, item, &why)
                                              : autotune_set_add_rule(set, kind, item, &why);

    if (r < 0)
        log_unreadable(row, &why);
    return VISIT_NEXT;
}

int autotune_table_load_shared(struct store *store, struct autotune_set **set, struct fault *fault)
{
    static const char sql[] = "SELECT id, kind, item FROM triton"
                              " WHERE kind IN ('promoted', 'pin', 'ban') AND removed IS NULL";
    struct autotune_set *loaded = autotune_set_new();

    if (store_visit(store, sql, NULL, load_shared, loaded, fault) < 0) {
        autotune_set_release(loaded);
        return -1;
    }
    *set = loaded;
    return 0;
}

static int save_change(struct store *store, const json_t *change, struct fault *fault)
{
    static const char touch[] = "UPDATE triton SET time = max(time, :time)"
                                " WHERE kind = 'own' AND slot = :slot AND user = :user";
    static const char remove[] =
        "DELETE FROM triton WHERE kind = 'own' AND slot = :slot AND user = :user";
    static const char add[] =
        "INSERT INTO triton (kind, slot, user, time, device, kernel, precision, checked, item)"
        " VALUES ('own', :slot, :user, :time, :device, :kernel, :precision, :checked, :item)";

    if (!json_object_get(change, "item"))
        return store_run(store, json_object_get(change, "time") ? touch : remove, change, NULL,
                         fault);
    if (store_run(store, remove, change, NULL, fault) < 0)
        return -1;
    return store_run(store, add, change, NULL, fault);
}

int autotune_table_save_own(struct store *store, json_t *changes, struct fault *fault)
{
    int r = store_begin(store, fault);
    const char *name;
    json_t *change;

    json_object_foreach(changes, name, change)
        if (r == 0)
            r = save_change(store, change, fault);
    return store_end(store, r, "users' Triton records", fault);
}

static int run_and_count(struct store *store, const char *sql, const json_t *values,
                         json_int_t *count, struct fault *fault)
{
    if (store_run(store, sql, values, NULL, fault) < 0)
        return -1;
    *count = sqlite3_changes(store->database);
    return 0;
}

int autotune_table_remove_rule(struct store *store, const json_t *values, json_int_t *count,
                               struct fault *fault)
{
    static const char sql[] = "UPDATE triton SET removed = :time, admin = :admin"
                              " WHERE kind = :kind AND slot = :slot AND removed IS NULL";

    return run_and_count(store, sql, values, count, fault);
}

int autotune_table_add_rule(struct store *store, const json_t *values, json_int_t *count,
                            struct fault *fault)
{
    static const char sql[] =
        "INSERT INTO triton (kind, slot, user, time, device, kernel, precision, item)"
        " VALUES (:kind, :slot, :admin, :time, :device, :kernel, :precision, :item)";

    if (autotune_table_remove_rule(store, values, count, fault) < 0)
        return -1;
    return run_and_count(store, sql, values, count, fault);
}

int autotune_table_promote(struct store *store, const json_t *values, json_int_t *count,
                           struct fault *fault)
{
    static const char replace[] = "DELETE FROM triton WHERE kind = 'promoted'"
                                  " AND slot IN (SELECT slot FROM triton WHERE" IS_PROMOTABLE ")";
    static const char copy[] =
        "INSERT INTO triton (kind, slot, user, time, admin, device, kernel, precision, checked, "
        "item)"
        " SELECT 'promoted', slot, user, :time, :admin, device, kernel, precision, checked, item"
        " FROM triton WHERE" IS_PROMOTABLE " ORDER BY id";

    if (store_run(store, replace, values, NULL, fault) < 0)
        return -1;
    return run_and_count(store, copy, values, count, fault);
}

int autotune_table_demote(struct store *store, const json_t *values, json_int_t *count,
                          struct fault *fault)
{
    return run_and_count(store, "DELETE FROM triton WHERE kind = 'promoted' AND" IS_SELECTED,
                         values, count, fault);
}

int autotune_table_count_own(struct store *store, const json_t *values, json_int_t *count,
                             struct fault *fault)
{
    static const char sql[] =
        "SELECT count(*) AS value FROM triton WHERE kind = 'own' AND" IS_SELECTED;

    return store_read_integer(store, sql, values, count, fault);
}

static json_t *present_row(const void *shared, json_t *row)
{
    json_auto_t *parsed = json_loads(document_text(row, "item") ?: "", 0, NULL); /* if unsaved */
    json_t *item = parsed ?: json_object_get(row, "item");
    struct autotune_record *record;
    struct fault logged_at_load;

    if (rule_kind_of(row) != AUTOTUNE_RULE_KINDS) {
        json_object_set(row, "rule", item);
    } else if (autotune_record_from_json(&record, item, &logged_at_load) == 0) {
        json_object_set(row, "record", item);
        json_object_update_new(row, autotune_record_summarise(record, item));
        if (!autotune_record_is_launch(record))
            json_object_set_new(row, "banned", autotune_list_banned(shared, record));
        autotune_record_free(record);
    }
    json_object_del(row, "item");
    return row;
}

static bool is_wanted(const json_t *change, const json_t *filter)
{
    static const char *const fields[] = { "user", "kernel", "precision" };

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const json_t *wanted = json_object_get(filter, fields[i]);

        if (wanted && !json_equal(wanted, json_object_get(change, fields[i])))
            return false;
    }
    return !json_object_get(filter, "device") ||
           names_device_key(document_text(filter, "device")) ==
               names_device_key(document_text(change, "device"));
}

/* Adds to `rows` the new records that follow `after`, and to `replaced` the "USER SLOT" of each row
 * that is out of date. */
static void list_unsaved(json_t *changes, const json_t *filter, json_int_t after, json_t *rows,
                         json_t *replaced)
{
    json_int_t cursor = FIRST_UNSAVED_CURSOR;
    const char *name;
    json_t *change;

    json_object_foreach(changes, name, change) {
        json_t *item = json_object_get(change, "item"), *time = json_object_get(change, "time");
        json_t *user = json_object_get(change, "user");

        if (item || !time)
            json_array_append_new(replaced, json_sprintf("%s %lld", owner_of(change).text,
                                                         document_integer(change, "slot")));
        if (++cursor > after && item && is_wanted(change, filter))
            json_array_append_new(rows, json_pack("{sI ss sO sO sO}", "cursor", cursor, "kind",
                                                  "own", "user", user, "time", time, "item", item));
    }
}

int autotune_table_list(struct store *store, const struct autotune_sets *shared, json_t *filter,
                        json_t *unsaved, const struct page *page, struct fault *fault)
{
    static const char sql[] =
        "SELECT id AS cursor, kind, user, time, admin, removed, item FROM triton"
        " WHERE id > :after AND (kind != 'own' OR (:user IS NULL OR user = :user)"
        "  AND user || ' ' || slot NOT IN (SELECT value FROM json_each(:replaced)))"
        " AND (:device IS NULL OR device_key(device) = device_key(:device))"
        " AND (:kernel IS NULL OR kernel = :kernel)"
        " AND (:precision IS NULL OR precision = :precision) ORDER BY id";
    json_auto_t *rows = json_array(), *replaced = json_array();
    const struct page_source source = { "records", sql, filter, present_row, shared, rows };

    if (page->after > FIRST_UNSAVED_CURSOR && !unsaved)
        return fault_set(fault, FAULT_BUSY,
                         "the records were saved while they were being listed; ask again");
    list_unsaved(unsaved, filter, page->after, rows, replaced);
    json_object_set(filter, "replaced", replaced);
    return page_fill(page, store, &source, fault);
}
