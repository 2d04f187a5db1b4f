#include "tables/transfer/merge.h"

#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/base/packed.h"
#include "tables/base/text.h"
#include "tables/formats/autotune_rows.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"
#include "tables/resolve/catalog.h"
#include "tables/rows/layers.h"
#include "tables/transfer/autotune_merge.h"
#include "tables/transfer/merge_candidate.h"
#include "tables/transfer/walk.h"
#include "tables/values/precision_json.h"

/* What it takes to tell whether a daemon would withhold a row as revoked. */
struct revoker {
    struct policy policy;
    struct arena arena;
    struct layers descriptions; /* they give the values of the parameters that a row leaves out */
    struct catalog catalog;
};

/* Calls take a tenth of the memory in a pool, so the row goes without them until the end. */
static void pool_calls(struct merge *merge, json_t *candidate, json_t *evidence)
{
    if (!json_object_get(candidate, "pool")) {
        json_object_set_new(candidate, "pool", json_integer((json_int_t)merge->pool_count));
        merge->pools = memory_grow(merge->pools, merge->pool_count, sizeof(*merge->pools));
        merge->pools[merge->pool_count++] = (struct evidence_pool){ 0 };
    }
    evidence_pool_add(&merge->pools[document_integer(candidate, "pool")], evidence);
    json_object_set_new(evidence, "calls", json_null());
}

static void add_row(struct merge *merge, json_t *places, json_t *row, const char *name)
{
    static const char *const value_fields[] = { "params", "labels", NULL };
    AUTO_FREE char *place = rows_slot_key(row, rows_place_fields),
                   *params = rows_key(row, value_fields);
    json_t *candidate = rows_map_at(rows_map_at(places, place), params);
    json_t *about = json_copy(json_object_get(row, "about")) ?: json_object();

    if (!document_text(about, "node"))
        json_object_set_new(about, "node", json_string(name));
    json_object_set_new(row, "about", about);
    if (json_object_get(row, "evidence"))
        pool_calls(merge, candidate, json_object_get(row, "evidence"));
    candidate_add_row(candidate, row);
    merge->rows++;
}

static void add_policy(struct merge *merge, const json_t *document)
{
    json_t *revoked = json_object_get(document, "revoked");

    if (policy_delivery_of(document) > merge->delivery)
        merge->delivery = policy_delivery_of(document);
    if (json_array_size(revoked) == 0)
        return;
    merge->revoked = merge->revoked ?: json_array();
    rows_join_revocations(merge->revoked, revoked);
}

/* The places of the merged table that `row`, which may be NULL, belongs in. */
static json_t *places_for(struct merge *merge, json_t *header, json_t *row)
{
    json_t *rows = json_object_get(header, "rows"), *entry, *kept;
    AUTO_FREE char *key = NULL;

    json_array_append(rows, row);
    key = rows_table_key(header);
    json_array_clear(rows);
    entry = rows_map_at(merge->tables, key);
    kept = json_object_get(entry, "table");
    if (!kept || rows_compare_texts(header, kept) < 0)
        json_object_set_new(entry, "table", json_deep_copy(header));
    return rows_map_at(entry, "places");
}

static void add_table(struct merge *merge, const json_t *document, json_t *table, const char *name)
{
    json_auto_t *header = rows_new_table_like(table);
    json_t *item;
    size_t i;

    json_array_foreach(json_object_get(table, "rows"), i, item) {
        json_auto_t *row = rows_spell_out_row(document, table, item);

        if (provenance_is_import_path(name) && rows_provenance(row) == PROVENANCE_STATED)
            rows_set_provenance(row, PROVENANCE_IMPORTED);
        add_row(merge, places_for(merge, header, row), row, name);
    }
    if (i == 0)
        places_for(merge, header, NULL);
}

/* The file's name stands for the node in rows that name none. */
static int add_file(void *context, const char *path, struct fault *fault)
{
    AUTO_FREE char *name = text_scrub(memory_check(strdup(path)));
    struct merge *merge = context;
    json_auto_t *document = NULL;
    json_t *table;
    size_t i;

    if (rows_read_packed(path, &document, fault) < 0)
        return -1;
    merge->tables = merge->tables ?: json_object();
    merge->autotune = merge->autotune ?: json_object();
    merge->files++;
    add_policy(merge, document);
    merge->rows += autotune_rows_count(json_object_get(document, "triton"));
    autotune_rows_add_by_slot(merge->autotune, json_object_get(document, "triton"), name);
    json_array_foreach(json_object_get(document, "tables"), i, table)
        add_table(merge, document, table, name);
    return 0;
}

int merge_add_path(struct merge *merge, const char *path, struct fault *fault)
{
    return walk_files(path, ".json", add_file, merge, fault);
}

/* Removes the best candidate and returns it. */
static json_t *take_best(json_t *candidates)
{
    const char *key, *best_key = NULL;
    json_t *candidate, *best = NULL;

    json_object_foreach(candidates, key, candidate) {
        if (candidate_is_better(candidate, best)) {
            best = candidate;
            best_key = key;
        }
    }
    json_incref(best);
    json_object_del(candidates, best_key);
    return best;
}

static void revoker_init(struct revoker *revoker, const json_t *document)
{
    struct fault ignored; /* there are too many revocations, which the caller's check reports */

    *revoker = (struct revoker){ 0 };
    policy_read(&revoker->policy, document, &revoker->arena, &ignored);
    if (revoker->policy.revocation_count > 0)
        catalog_add_installed_descriptions(&revoker->catalog, &revoker->descriptions);
}

static void revoker_free(struct revoker *revoker)
{
    catalog_free(&revoker->catalog);
    layers_free(&revoker->descriptions);
    arena_free(&revoker->arena);
}

/* A row that names no device may be revoked for only some of those that get it. */
static bool is_revoked(const struct revoker *revoker, const char *kernel_name, const json_t *row)
{
    struct identity device = rows_identity(row);
    struct values params, complete;
    AUTO_FREE char *labels = json_dumps(json_object_get(row, "labels"), 0);
    struct policy_row asked = { kernel_name, &device, PRECISION_ANY, &params, labels };
    const struct kernel *kernel;
    struct fault ignored;

    if (!device.name || values_from_json(&params, json_object_get(row, "params"), &ignored) < 0)
        return false;
    if (catalog_find_kernel(&revoker->catalog, kernel_name, &kernel, &ignored) == 0 &&
        constraints_normalise(kernel->description, &params, &complete, &ignored) == 0)
        asked.params = &complete;
    precision_from_json(json_object_get(row, "precision"), &asked.precision, &ignored);
    return policy_find_revocation(&revoker->policy, &asked);
}

/* Revoked rows go first, so that the next best can take their place. */
static void settle_candidates(json_t *candidates, const json_t *table,
                              const struct revoker *revoker)
{
    const char *key;
    json_t *candidate;
    void *next;

    candidate_settle_all(candidates);
    json_object_foreach_safe(candidates, next, key, candidate) {
        if (revoker->policy.revocation_count > 0 &&
            is_revoked(revoker, document_text(table, "kernel"), json_object_get(candidate, "row")))
            json_object_del(candidates, key);
    }
}

/* Gives each row the calls of the pool whose number it has there. They can be most of a large
 * file, so such rows are packed. */
static void restore_calls(struct merge *merge, json_t *rows)
{
    json_t *row;
    size_t i;

    json_array_foreach(rows, i, row) {
        json_t *evidence = json_object_get(row, "evidence");
        AUTO_FREE char *text = NULL;

        if (!evidence)
            continue;
        json_object_set_new(evidence, "calls",
                            evidence_pool_finish(&merge->pools[document_integer(evidence, "calls")],
                                                 &merge->wins_left_out));
        if (rows_is_pin(row)) /* the caller lists those */
            continue;
        text = memory_check(json_dumps(row, WRITE_FLAGS));
        json_array_set_new(rows, i, memory_check(packed_new(text, strlen(text))));
    }
}

static void settle_place(json_t *table, json_t *candidates, json_t *conflicts)
{
    json_auto_t *kept = take_best(candidates);
    json_t *row = json_object_get(kept, "row"), *conflict;

    json_object_set(json_object_get(row, "evidence"), "calls", json_object_get(kept, "pool"));
    json_array_append(json_object_get(table, "rows"), row);
    if (json_object_size(candidates) == 0)
        return;
    conflict = json_pack("{sO}", "kernel", json_object_get(table, "kernel"));
    for (const char *const *field = rows_place_fields; *field; field++)
        json_object_set(conflict, *field, json_object_get(row, *field));
    json_object_set_new(conflict, "kept", candidate_describe(kept));
    while (json_object_size(candidates) > 0) {
        json_auto_t *dropped = take_best(candidates);

        json_array_append_new(rows_list_at(conflict, "dropped"), candidate_describe(dropped));
    }
    json_array_append_new(conflicts, conflict);
}

static json_t *start_document(struct merge *merge)
{
    json_t *document = rows_new_document(json_array());

    if (merge->delivery != DELIVERY_ON)
        json_object_set_new(document, "delivery", json_string(delivery_names[merge->delivery]));
    json_object_set_new(document, "revoked", merge->revoked);
    merge->revoked = NULL;
    return document;
}

json_t *merge_finish(struct merge *merge, json_t *conflicts)
{
    AUTO_FREE const char **keys = rows_sorted_keys(merge->tables);
    json_t *document = start_document(merge), *tables = json_object_get(document, "tables");
    struct revoker revoker;

    revoker_init(&revoker, document);
    for (const char **key = keys; *key; key++) {
        const json_t *entry = json_object_get(merge->tables, *key);
        json_t *table = json_object_get(entry, "table"), *places = json_object_get(entry, "places");
        AUTO_FREE const char **place_keys = rows_sorted_keys(places);

        for (const char **place = place_keys; *place; place++) {
            json_t *candidates = json_object_get(places, *place);

            settle_candidates(candidates, table, &revoker);
            if (json_object_size(candidates) > 0)
                settle_place(table, candidates, conflicts);
        }
        json_array_append(tables, table);
    }
    json_decref(merge->tables);
    merge->tables = NULL;
    rows_raise_pins(tables);
    revoker_free(&revoker);
    for (size_t i = 0; i < json_array_size(tables); i++)
        restore_calls(merge, json_object_get(json_array_get(tables, i), "rows"));
    for (size_t i = 0; i < merge->pool_count; i++)
        evidence_pool_free(&merge->pools[i]);
    free(merge->pools);
    json_object_set_new(
        document, "triton",
        autotune_merge_finish(merge->autotune, conflicts, &merge->configs_left_out));
    json_decref(merge->autotune);
    merge->autotune = NULL;
    return document;
}
