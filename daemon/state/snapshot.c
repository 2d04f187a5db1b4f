#include "daemon/state/snapshot.h"

#include <stdlib.h>

#include "daemon/state/overrides.h"
#include "tables/base/document.h"

static void add_error(struct snapshot *snapshot, const char *path, const char *message,
                      bool has_good_version)
{
    json_array_append_new(json_object_get(snapshot->report, "load_errors"),
                          json_pack("{so so sb}", "file", json_string_nocheck(path), "message",
                                    json_string_nocheck(message), "serving_last_good",
                                    has_good_version));
}

/* Pins and winners are a table file like any other, so the resolver has no case for them. */
static void add_overrides(struct snapshot *snapshot, const struct sources *sources,
                          enum origin origin)
{
    json_auto_t *document = json_pack("{si s[]}", "format", TABLE_FORMAT, "tables");
    const char *path = document_text(sources->state, "path") ?: "the state database";
    struct fault fault;

    overrides_add_tables(sources->overrides, origin, json_object_get(document, "tables"));
    if (table_file_from_json(&snapshot->chosen[origin], document, path, &fault) < 0) {
        add_error(snapshot, path, fault.message, false);
        return;
    }
    snapshot->chosen[origin]->origin = origin;
    catalog_add_file(&snapshot->catalog, snapshot->chosen[origin]);
}

static size_t add_layers(struct snapshot *snapshot, const struct layers *layers)
{
    size_t rows = 0;

    for (size_t i = 0; i < layers->file_count; i++) {
        const struct layer_file *file = &layers->files[i];

        if (file->error)
            add_error(snapshot, file->path, file->error, file->tables || file->description);
        if (file->description)
            catalog_add_description(&snapshot->catalog, file->description);
        if (!file->tables)
            continue;
        catalog_add_file(&snapshot->catalog, file->tables);
        rows += file->tables->row_count;
        json_array_append_new(json_object_get(snapshot->report, "files"),
                              json_pack("{so sI sI}", "path", json_string_nocheck(file->path),
                                        "layer", (json_int_t)file->layer, "rows",
                                        (json_int_t)file->tables->row_count));
    }
    return rows;
}

static json_t *list_directories(const struct layers *layers)
{
    json_t *list = json_array();

    for (size_t i = 0; i < layers->directory_count; i++)
        json_array_append_new(list, json_string_nocheck(layers->directories[i].path));
    return list;
}

static json_int_t count_chosen(const struct snapshot *snapshot, enum origin origin)
{
    return snapshot->chosen[origin] ? (json_int_t)snapshot->chosen[origin]->row_count : 0;
}

struct snapshot *snapshot_build(const struct sources *sources)
{
    struct snapshot *snapshot = memory_new(1, sizeof(*snapshot));
    size_t rows;

    snapshot->report =
        json_pack("{so s[] s[] sO}", "table_directories", list_directories(&sources->tables),
                  "files", "load_errors", "state", sources->state);
    add_overrides(snapshot, sources, ORIGIN_PINNED);
    add_overrides(snapshot, sources, ORIGIN_TUNED);
    rows = add_layers(snapshot, &sources->tables);
    add_layers(snapshot, &sources->descriptions);
    node_init(&snapshot->catalog.node, sources->hardware, sources->verdicts);
    catalog_finish(&snapshot->catalog);
    json_object_update_new(snapshot->report,
                           json_pack("{sI sI sI sI sI}", "rows", (json_int_t)rows, "kernels",
                                     (json_int_t)snapshot->catalog.kernel_count, "pins",
                                     count_chosen(snapshot, ORIGIN_PINNED), "winners",
                                     count_chosen(snapshot, ORIGIN_TUNED), "verdicts",
                                     (json_int_t)json_array_size(sources->verdicts)));
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    catalog_free(&snapshot->catalog);
    table_file_free(snapshot->chosen[ORIGIN_PINNED]);
    table_file_free(snapshot->chosen[ORIGIN_TUNED]);
    json_decref(snapshot->report);
    free(snapshot);
}
