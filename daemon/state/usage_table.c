#include "daemon/state/usage_table.h"

#include <string.h>
#include <sys/param.h>

#include "tables/base/document.h"
#include "tables/values/owner.h"
#include "tables/values/typed_value.h"

#define MATCHES_FILTER                                                                             \
    " (:user IS NULL OR user = :user)"                                                             \
    " AND (:device IS NULL OR device_key(device) = device_key(:device))"

/* A Triton kernel's row has JSON in place of a call. Only its own program can tune it. */
#define IS_LIBRARY_CALL " library != 'triton'"

/* Unlike sum(), total() cannot overflow. */
#define SUM_OF_COUNTS "CAST(total(count) AS INTEGER)"

/* A new call has cost little so far, and would always be the first to go from a full table. So only
 * the costliest four fifths of a user's rows stay by their cost alone. The others compete by their
 * cost plus a credit, which is what the weakest of them had when the row was added. A new row thus
 * starts ahead of that one, and a call that goes on costing time stays. */
#define CHEAPEST_FIFTH                                                                             \
    "(SELECT rowid AS id, spent_seconds + credit AS score FROM usage WHERE user = :user"           \
    " ORDER BY spent_seconds DESC LIMIT -1 OFFSET :rows * 4 / 5)"

static int read_credit(struct store *store, const char *user, double *credit, struct fault *fault)
{
    json_auto_t *values = json_pack("{so}", "user", owner_to_json(user)), *found = NULL;
    json_int_t rows;

    if (store_read_integer(store, "SELECT count(*) AS value FROM usage WHERE user = :user", values,
                           &rows, fault) < 0)
        return -1;
    json_object_set_new(values, "rows", json_integer(rows));
    if (store_run(store, "SELECT min(score) AS credit FROM" CHEAPEST_FIFTH, values, &found, fault) <
        0)
        return -1;
    *credit = document_number(json_array_get(found, 0), "credit");
    return 0;
}

static int add_entry(struct store *store, const struct usage_entry *entry, double credit,
                     struct fault *fault)
{
    static const char sql[] =
        "INSERT INTO usage VALUES (:user, :program, :device, :call, :count, :applied,"
        "  nullif(:gain, 0), :spent, :saved, :last_seen, :version, :credit, :library)"
        " ON CONFLICT (user, program, device, call) DO UPDATE SET"
        "  count = min(count + :count, :max_count), applied = :applied, gain = nullif(:gain, 0),"
        "  spent_seconds = spent_seconds + :spent, saved_seconds = saved_seconds + :saved,"
        "  last_seen = :last_seen, library_version = :version";
    char call[CALL_TEXT_BYTES];
    json_auto_t *values = json_pack(
        "{so ss ss ss sI sI ss* sf sf sf sI ss* sf ss}", "user", owner_to_json(entry->user),
        "program", entry->program, "device", entry->device, "call",
        entry->launch ?: routine_call_format(&entry->call, call), "count", (json_int_t)entry->count,
        "max_count", (json_int_t)USAGE_MAX_COUNT, "applied", entry->applied, "gain", entry->gain,
        "spent", entry->spent_seconds, "saved", entry->saved_seconds, "last_seen",
        (json_int_t)entry->last_seen, "version", entry->library_version, "credit", credit,
        "library", entry->launch ? "triton" : entry->call.kind.routine->library);

    return store_run(store, sql, values, NULL, fault);
}

static int add_entries(struct store *store, const struct usage_batch *batch, struct fault *fault)
{
    AUTO(map_free) struct map credits = { 0 }; /* by user */
    AUTO(arena_free) struct arena arena = { 0 };

    for (size_t i = 0; i < batch->count; i++) {
        const struct usage_entry *entry = &batch->items[i]->entry;
        const map_key user = key_add_text(KEY_START, entry->user);
        double *credit = map_get(&credits, user);

        if (!credit) {
            credit = arena_new(&arena, 1, sizeof(*credit));
            map_put(&credits, user, credit);
            if (read_credit(store, entry->user, credit, fault) < 0)
                return -1;
        }
        if (add_entry(store, entry, *credit, fault) < 0)
            return -1;
    }
    return 0;
}

/* The users come with the fewest rows first, so that what one does not need is left for the rest.
 */
static int trim(struct store *store, json_int_t *dropped, struct fault *fault)
{
    static const char count[] = "SELECT user, count(*) AS rows FROM usage GROUP BY user ORDER BY 2";
    static const char drop[] = "DELETE FROM usage WHERE rowid IN (SELECT id FROM" CHEAPEST_FIFTH
                               " ORDER BY score LIMIT :excess)";
    json_int_t room = USAGE_MAX_ROWS;
    json_auto_t *users = NULL;
    json_t *user;
    size_t i;

    if (store_run(store, count, NULL, &users, fault) < 0)
        return -1;
    json_array_foreach(users, i, user) {
        const json_int_t rows = document_integer(user, "rows");
        const json_int_t share = room / (json_int_t)(json_array_size(users) - i);
        const json_int_t kept = MIN(rows, MIN(share, USAGE_MAX_PER_USER));

        room -= kept;
        *dropped += rows - kept;
        json_object_update_new(user, json_pack("{sI sI}", "rows", kept, "excess", rows - kept));
        if (kept < rows && store_run(store, drop, user, NULL, fault) < 0)
            return -1;
    }
    return 0;
}

int usage_table_add(struct store *store, const struct usage_batch *batch, json_int_t *dropped,
                    struct fault *fault)
{
    int r = store_begin(store, fault);

    *dropped = 0;
    if (r == 0)
        r = add_entries(store, batch, fault);
    if (r == 0)
        r = trim(store, dropped, fault);
    return store_end(store, r, "the recorded calls", fault);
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
    AUTO_FREE char *key = typed_values_format(json_object_get(launch, "key"));

    json_object_update(row, launch);
    json_object_update_missing_new(row, json_pack("{sn sn}", "precision", "key"));
    json_object_set_new(
        row, "call",
        json_sprintf("%s%s%s", document_text(launch, "kernel") ?: "", *key ? " " : "", key));
}

static void present_call(json_t *row, const struct routine_call *call, const struct node *node)
{
    const char *installed = node_library_version(node, call->kind.routine->library);
    const char *version = document_text(row, "library_version");

    json_object_update_new(row, describe_call(call));
    if (version && installed && strcmp(version, installed) != 0)
        json_object_set_new(row, "installed_version", json_string(installed));
}

static json_t *present_row(const void *node, json_t *row)
{
    struct routine_call call;
    struct fault ignored;
    json_auto_t *launch = json_loads(document_text(row, "call") ?: "", 0, NULL);

    if (launch)
        present_launch(row, launch);
    else if (routine_call_parse(&call, document_text(row, "call") ?: "", &ignored) == 0)
        present_call(row, &call, node);
    json_object_del(row, "credit");
    json_object_update_missing_new(row, json_pack("{sn sn}", "applied", "gain"));
    return row;
}

int usage_table_list(struct store *store, const struct node *node, json_t *filter,
                     const struct page *page, struct fault *fault)
{
    static const char sql[] = "SELECT * FROM usage WHERE" MATCHES_FILTER
                              " ORDER BY spent_seconds DESC, rowid DESC LIMIT -1 OFFSET :after";
    const struct page_source source = { "calls", sql, filter, present_row, node, NULL };

    return page_fill(page, store, &source, fault);
}

int usage_table_visit_calls(struct store *store, const json_t *filter, row_visitor *visit,
                            void *context, struct fault *fault)
{
    static const char sql[] =
        "SELECT user, device, call, library_version, " SUM_OF_COUNTS " AS count,"
        " total(spent_seconds) AS spent_seconds FROM usage WHERE" IS_LIBRARY_CALL
        " AND" MATCHES_FILTER " GROUP BY 1, 2, 3, 4 ORDER BY 1, 6 DESC";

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
