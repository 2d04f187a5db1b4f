#include "daemon/state/usage_table.h"

#include <stdlib.h>

#include "daemon/unused.h"
#include "tables/base/document.h"
#include "tables/triton/value.h"

#define MATCHES_FILTER                                                                             \
    " (:user IS NULL OR user = :user)"                                                             \
    " AND (:device IS NULL OR device_key(device) = device_key(:device))"

/* A Triton kernel's row has JSON in place of a call. Only its own program can tune it. */
#define IS_LIBRARY_CALL " call NOT LIKE '{%'"

/* Unlike sum(), total() cannot overflow. */
#define SUM_OF_COUNTS "CAST(total(count) AS INTEGER)"

static int add_entry(struct store *store, const struct usage_entry *entry, struct fault *fault)
{
    static const char sql[] =
        "INSERT INTO usage VALUES (:user, :program, :device, :call, :count, :applied,"
        "  nullif(:gain, 0), :spent, :saved, :last_seen)"
        " ON CONFLICT (user, program, device, call) DO UPDATE SET"
        "  count = min(count + :count, :max_count), applied = :applied, gain = nullif(:gain, 0),"
        "  spent_seconds = spent_seconds + :spent, saved_seconds = saved_seconds + :saved,"
        "  last_seen = :last_seen";
    char call[CALL_TEXT_BYTES];
    json_auto_t *values =
        json_pack("{sI ss ss ss sI sI ss* sf sf sf sI}", "user", (json_int_t)entry->user, "program",
                  entry->program, "device", entry->device, "call",
                  entry->launch ?: routine_call_format(&entry->call, call), "count",
                  (json_int_t)entry->count, "max_count", (json_int_t)USAGE_MAX_COUNT, "applied",
                  entry->applied, "gain", entry->gain, "spent", entry->spent_seconds, "saved",
                  entry->saved_seconds, "last_seen", (json_int_t)entry->last_seen);

    return store_run(store, sql, values, NULL, fault);
}

static int trim_user(struct store *store, uid_t user, struct fault *fault)
{
    static const char sql[] =
        "DELETE FROM usage WHERE rowid IN (SELECT rowid FROM usage WHERE user = :user"
        " ORDER BY spent_seconds DESC LIMIT -1 OFFSET :most)";
    json_auto_t *values =
        json_pack("{sI si}", "user", (json_int_t)user, "most", USAGE_MAX_PER_USER);

    return store_run(store, sql, values, NULL, fault);
}

static int trim_total(struct store *store, struct fault *fault)
{
    static const char sql[] =
        "DELETE FROM usage WHERE rowid IN (SELECT rowid FROM usage"
        " ORDER BY row_number() OVER (PARTITION BY user ORDER BY spent_seconds DESC) DESC,"
        "  spent_seconds LIMIT :excess)";
    json_auto_t *values = NULL;
    json_int_t rows;

    if (store_read_integer(store, "SELECT count(*) AS value FROM usage", NULL, &rows, fault) < 0)
        return -1;
    if (rows <= USAGE_MAX_ROWS)
        return 0;
    values = json_pack("{sI}", "excess", rows - USAGE_MAX_ROWS);
    return store_run(store, sql, values, NULL, fault);
}

static int trim(struct store *store, const struct usage_batch *batch, struct fault *fault)
{
    struct map trimmed = { 0 };
    int r = 0;

    for (size_t i = 0; r == 0 && i < batch->count; i++) {
        const uid_t user = batch->items[i]->entry.user;

        if (!map_put(&trimmed, key_add_number(KEY_START, user), store))
            r = trim_user(store, user, fault);
    }
    map_free(&trimmed);
    return r < 0 ? -1 : trim_total(store, fault);
}

int usage_table_add(struct store *store, const struct usage_batch *batch, struct fault *fault)
{
    int r = store_begin(store, fault);

    for (size_t i = 0; r == 0 && i < batch->count; i++)
        r = add_entry(store, &batch->items[i]->entry, fault);
    if (r == 0)
        r = trim(store, batch, fault);
    return store_end(store, r, "the recorded calls", fault);
}

int usage_table_prune(struct store *store, json_int_t until, json_int_t *removed,
                      struct fault *fault)
{
    json_auto_t *values = json_pack("{sI}", "until", until);

    if (store_run(store, "DELETE FROM usage WHERE last_seen <= :until", values, NULL, fault) < 0)
        return -1;
    *removed = sqlite3_changes(store->database);
    return 0;
}

static json_t *describe_call(const struct routine_call *call)
{
    const struct call_kind *kind = &call->kind;
    const char *layout = kind->is_row_major ? "row" : "col";
    json_t *sizes = json_object();

    for (size_t i = 0; i < routine_size_count(kind->routine); i++)
        json_object_set_new(sizes, kind->routine->sizes[i], json_integer(call->sizes[i]));
    return json_pack("{ss ss ss? ss so}", "routine", kind->routine->name, "precision",
                     precision_name(kind->precision), "layout",
                     kind->routine->has_layout ? layout : NULL, "transposes", kind->flags, "sizes",
                     sizes);
}

static void present_launch(json_t *row, json_t *launch)
{
    char *key = triton_values_format(json_object_get(launch, "key"));

    json_object_update(row, launch);
    json_object_update_missing_new(row, json_pack("{sn sn}", "precision", "key"));
    json_object_set_new(
        row, "call",
        json_sprintf("%s%s%s", document_text(launch, "kernel") ?: "", *key ? " " : "", key));
    free(key);
}

static json_t *present_row(UNUSED const void *context, json_t *row)
{
    struct routine_call call;
    struct fault ignored;
    json_auto_t *launch = json_loads(document_text(row, "call") ?: "", 0, NULL);

    if (launch)
        present_launch(row, launch);
    else if (routine_call_parse(&call, document_text(row, "call") ?: "", &ignored) == 0)
        json_object_update_new(row, describe_call(&call));
    json_object_update_missing_new(row, json_pack("{sn sn}", "applied", "gain"));
    return row;
}

int usage_table_list(struct store *store, json_t *filter, const struct page *page,
                     struct fault *fault)
{
    static const char sql[] = "SELECT * FROM usage WHERE" MATCHES_FILTER
                              " ORDER BY spent_seconds DESC, rowid DESC LIMIT -1 OFFSET :after";
    const struct page_source source = { "calls", sql, filter, present_row, NULL };

    return page_fill(page, store, &source, fault);
}

int usage_table_visit_calls(struct store *store, const json_t *filter, row_visitor *visit,
                            void *context, struct fault *fault)
{
    static const char sql[] =
        "SELECT device, call, " SUM_OF_COUNTS " AS count, total(spent_seconds) AS spent_seconds"
        " FROM usage WHERE" IS_LIBRARY_CALL " AND" MATCHES_FILTER
        " GROUP BY ifnull(:device, device), call ORDER BY 4 DESC";

    return store_visit(store, sql, filter, visit, context, fault);
}

int usage_table_totals(struct store *store, const json_t *filter, json_t **totals,
                       struct fault *fault)
{
    static const char sql[] =
        "SELECT " SUM_OF_COUNTS " AS calls, total(spent_seconds) AS spent_seconds,"
        " total(saved_seconds) AS saved_seconds FROM usage WHERE" IS_LIBRARY_CALL
        " AND" MATCHES_FILTER;
    json_auto_t *rows = NULL;

    if (store_run(store, sql, filter, &rows, fault) < 0)
        return -1;
    *totals = json_incref(json_array_get(rows, 0));
    return 0;
}
