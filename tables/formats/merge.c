#include "tables/formats/merge.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/base/text.h"
#include "tables/evidence.h"
#include "tables/formats/rows.h"
#include "tables/formats/triton_merge.h"
#include "tables/formats/triton_rows.h"
#include "tables/formats/writers.h"

static int compare_numbers(const json_t *a, const json_t *b, const char *field)
{
    const double left = document_number(a, field), right = document_number(b, field);

    return (left > right) - (left < right);
}

static int compare_texts(const json_t *a, const json_t *b)
{
    char *left = memory_check(json_dumps(a, WRITE_DIGITS));
    char *right = memory_check(json_dumps(b, WRITE_DIGITS));
    const int order = strcmp(left, right);

    free(left);
    free(right);
    return order;
}

/* Empty for a row that the library itself did not run. A kernel that was built from headers has a
 * checksum for a version, and those have no order. */
static const char *library_version(const json_t *about)
{
    const char *version = document_text(about, "version") ?: "";

    if (strcmp(document_text(about, "runner") ?: "", "library") != 0)
        return "";
    return strchr(version, '.') ? version : "0";
}

/* Rates from different code say little, so the real library, and its newest version, come first.
 * Then the higher rate; then the later time, which is all that pins have; then anything, but
 * always the same. */
static bool is_better(const json_t *row, const json_t *other)
{
    const json_t *a = json_object_get(row, "about"), *b = json_object_get(other, "about");

    return !other || (strverscmp(library_version(a), library_version(b)) ?: compare_numbers(a, b, "rate")
                          ?: compare_numbers(a, b, "time") ?: compare_texts(other, row)) > 0;
}

/* Where nodes disagree on a call, the lower gain stands: the row must be safe on all of them. */
static void pool_evidence(json_t *claim, const json_t *row)
{
    const char *call;
    json_t *race;

    json_object_foreach(json_object_get(json_object_get(row, "evidence"), "calls"), call, race) {
        json_t *pooled = rows_map_at(claim, "calls");
        const json_t *held = json_object_get(pooled, call);
        const double gap =
            json_number_value(json_array_get(race, 0)) - json_number_value(json_array_get(held, 0));

        if (held ? gap < 0 || (gap == 0 && compare_texts(race, held) < 0)
                 : json_object_size(pooled) < EVIDENCE_MAX_CALLS)
            json_object_set(pooled, call, race);
    }
}

static json_t *sorted_calls(json_t *calls)
{
    const char **keys = rows_sorted_keys(calls);
    json_t *sorted = json_object();

    for (const char **key = keys; *key; key++)
        json_object_set(sorted, *key, json_object_get(calls, *key));
    free(keys);
    return sorted;
}

/* A claim is one set of parameters for one place: the best row that has it, and its nodes. */
static void add_row(json_t *places, json_t *row, const char *name)
{
    static const char *const value_fields[] = { "params", "labels", NULL };
    char *place = rows_slot_key(row, rows_place_fields), *params = rows_key(row, value_fields);
    json_t *claim = rows_map_at(rows_map_at(places, place), params);
    json_t *about = json_copy(json_object_get(row, "about")) ?: json_object();

    if (!document_text(about, "node"))
        json_object_set_new(about, "node", json_string(name));
    json_object_set_new(row, "about", about);
    json_object_set(rows_map_at(claim, "nodes"), document_text(about, "node"), json_true());
    pool_evidence(claim, row);
    if (is_better(row, json_object_get(claim, "row")))
        json_object_set(claim, "row", row);
    free(place);
    free(params);
}

void merge_add_document(struct merge *merge, const json_t *document, const char *name)
{
    json_auto_t *tables = rows_spell_out(document);
    json_t *table, *row;
    size_t i, j;

    merge->tables = merge->tables ?: json_object();
    merge->triton = merge->triton ?: json_object();
    merge->files++;
    merge->rows += triton_rows_count(json_object_get(document, "triton"));
    triton_merge_add(merge->triton, json_object_get(document, "triton"), name);
    json_array_foreach(tables, i, table) {
        char *key = rows_table_key(table);
        json_t *entry = rows_map_at(merge->tables, key), *kept = json_object_get(entry, "table");

        json_array_foreach(json_object_get(table, "rows"), j, row)
            add_row(rows_map_at(entry, "places"), row, name);
        merge->rows += json_array_size(json_object_get(table, "rows"));
        json_array_clear(json_object_get(table, "rows"));
        if (!kept || compare_texts(table, kept) < 0)
            json_object_set(entry, "table", table);
        free(key);
    }
}

static int add_entry(struct merge *merge, FTS *walk, FTSENT *entry, struct fault *fault)
{
    const bool is_named = entry->fts_level == FTS_ROOTLEVEL;
    json_auto_t *document = NULL;
    char *name;

    if (!is_named && entry->fts_name[0] == '.')
        return fts_set(walk, entry, FTS_SKIP);
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
        return fault_set(fault, FAULT_BAD_FILE, "%s: %s", entry->fts_path,
                         strerror(entry->fts_errno));
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC ||
        (!is_named && strcasecmp(strrchr(entry->fts_name, '.') ?: "", ".json") != 0))
        return 0;
    if (rows_read_document(entry->fts_path, &document, fault) < 0)
        return -1;
    name = memory_check(strdup(entry->fts_path));
    merge_add_document(merge, document, text_scrub(name));
    free(name);
    return 0;
}

int merge_add_path(struct merge *merge, const char *path, struct fault *fault)
{
    char *const paths[] = { (char *)path, NULL };
    FTS *walk = fts_open(paths, FTS_LOGICAL, NULL);
    int r = 0;

    if (!walk)
        return fault_set(fault, FAULT_BAD_FILE, "%s: %m", path);
    for (FTSENT *entry; r == 0 && (entry = fts_read(walk));)
        r = add_entry(merge, walk, entry, fault);
    fts_close(walk);
    return r;
}

static json_t *describe_claim(const json_t *claim)
{
    const json_t *row = json_object_get(claim, "row");
    const char **names = rows_sorted_keys(json_object_get(claim, "nodes"));
    json_t *nodes = json_array();

    for (const char **name = names; *name; name++)
        json_array_append_new(nodes, json_string(*name));
    free(names);
    return json_pack("{sO sO* so sO}", "params", json_object_get(row, "params"), "labels",
                     json_object_get(row, "labels"), "nodes", nodes, "about",
                     json_object_get(row, "about"));
}

/* Removes the best claim and returns it. */
static json_t *take_best(json_t *claims)
{
    const char *key, *best_key = NULL;
    json_t *claim, *best = NULL;

    json_object_foreach(claims, key, claim) {
        if (is_better(json_object_get(claim, "row"), json_object_get(best, "row"))) {
            best = claim;
            best_key = key;
        }
    }
    json_incref(best);
    json_object_del(claims, best_key);
    return best;
}

static void settle_place(json_t *table, json_t *claims, json_t *conflicts)
{
    json_auto_t *kept = take_best(claims);
    json_t *row = json_object_get(kept, "row"), *conflict;

    if (json_object_get(kept, "calls"))
        json_object_set_new(json_object_get(row, "evidence"), "calls",
                            sorted_calls(json_object_get(kept, "calls")));
    json_array_append(json_object_get(table, "rows"), row);
    if (json_object_size(claims) == 0)
        return;
    conflict = json_pack("{sO}", "kernel", json_object_get(table, "kernel"));
    for (const char *const *field = rows_place_fields; *field; field++)
        json_object_set(conflict, *field, json_object_get(row, *field));
    json_object_set_new(conflict, "kept", describe_claim(kept));
    while (json_object_size(claims) > 0) {
        json_auto_t *dropped = take_best(claims);

        json_array_append_new(rows_list_at(conflict, "dropped"), describe_claim(dropped));
    }
    json_array_append_new(conflicts, conflict);
}

json_t *merge_finish(struct merge *merge, json_t *conflicts)
{
    const char **keys = rows_sorted_keys(merge->tables);
    json_t *tables = json_array(), *document;

    for (const char **key = keys; *key; key++) {
        const json_t *entry = json_object_get(merge->tables, *key);
        json_t *table = json_object_get(entry, "table"), *places = json_object_get(entry, "places");
        const char **place_keys = rows_sorted_keys(places);

        for (const char **place = place_keys; *place; place++)
            settle_place(table, json_object_get(places, *place), conflicts);
        json_array_append(tables, table);
        free(place_keys);
    }
    free(keys);
    json_decref(merge->tables);
    merge->tables = NULL;
    rows_raise_pins(tables);
    document = rows_new_document(tables);
    json_object_set_new(document, "triton", triton_merge_finish(merge->triton, conflicts));
    json_decref(merge->triton);
    merge->triton = NULL;
    return document;
}
