/* A table file, and then lookups in it. Its Triton part is also merged, and must load again. */
#include "tables/autotune/lookup.h"
#include "tables/base/document.h"
#include "tables/formats/autotune_rows.h"
#include "tables/formats/rows.h"
#include "tables/transfer/autotune_merge.h"
#include "test/fuzz/fuzz.h"

static void look_up_autotune(const struct autotune_set *set)
{
    const struct autotune_sets shared = { .items = &set, .count = 1 };

    for (size_t i = 0; i < set->group_count; i++) {
        for (size_t j = 0; j < set->groups[i]->record_count; j++) {
            const struct autotune_found found = { set->groups[i]->records[j], set };
            const struct autotune_lookup lookup = { &shared, found.record->head, true, &found, 1 };
            json_auto_t *result = NULL;
            struct fault fault;

            autotune_lookup(&lookup, &result, &fault);
        }
    }
}

static void merge_autotune(const json_t *autotune)
{
    json_auto_t *merged = json_object(), *conflicts = json_array();
    json_auto_t *document = rows_new_document(json_array());
    size_t left_out = 0;
    struct fault fault;

    autotune_rows_add_by_slot(merged, autotune, "node");
    json_object_set_new(document, "triton", autotune_merge_finish(merged, conflicts, &left_out));
    require(table_file_check(document, &fault) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *document = NULL;
    struct table_file *file;
    struct fault fault;

    if (document_parse((const char *)data, size, &document, &fault) < 0 ||
        table_file_from_json(&file, document, "fuzz.json", &fault) < 0)
        return 0;
    fuzz_resolve_rows(file);
    if (file->autotune) {
        look_up_autotune(file->autotune);
        merge_autotune(json_object_get(document, "triton"));
    }
    table_file_free(file);
    return 0;
}
