#include "daemon/state/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>

#include "daemon/state/user_rows.h"
#include "tables/base/document.h"

static void add_error(struct snapshot *snapshot, const char *path, const char *message,
                      bool has_good_version)
{
    json_array_append_new(json_object_get(snapshot->report, "load_errors"),
                          json_pack("{so so sb}", "file", json_string_nocheck(path), "message",
                                    json_string_nocheck(message), "serving_last_good",
                                    has_good_version));
}

/* Returns how many rows that is. */
static json_int_t add_active(struct snapshot *snapshot, const struct sources *sources,
                             enum origin origin)
{
    json_int_t rows = 0;

    for (size_t i = 0; sources->active && i < sources->active->group_count; i++) {
        const struct active_group *group = sources->active->groups[i];

        if (group->origin != origin)
            continue;
        for (size_t j = 0; j < json_array_size(group->errors); j++)
            add_error(snapshot, document_text(sources->state, "path"),
                      json_string_value(json_array_get(group->errors, j)), false);
        if (group->file && (group->file->row_count || group->file->policy.key)) {
            catalog_add_file(&snapshot->catalog, group->file);
            rows += (json_int_t)group->file->row_count;
        }
    }
    return rows;
}

static size_t add_layers(struct snapshot *snapshot, const struct layers *layers)
{
    size_t rows = 0;

    for (size_t i = 0; i < layers->file_count; i++) {
        const struct layer_file *file = &layers->files[i];

        if (file->error)
            add_error(snapshot, file->path, file->error,
                      (file->tables && !file->is_remembered) || file->description);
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

static void add_user_rows(struct snapshot *snapshot, const struct layers *files)
{
    for (size_t i = 0; i < files->file_count; i++)
        if (files->files[i].error)
            add_error(snapshot, files->files[i].path, files->files[i].error,
                      files->files[i].tables);
    user_rows_index(files, &snapshot->user_rows);
}

static json_t *list_directories(const struct layers *layers)
{
    json_t *list = json_array();

    for (size_t i = 0; i < layers->directory_count; i++)
        json_array_append_new(list, json_string_nocheck(layers->directories[i].path));
    return list;
}

/* Of the files' texts alone, so that it is the same on nodes that have the same tables. */
static json_t *describe_checksum(const struct layers *tables)
{
    map_key sum = 0;

    for (size_t i = 0; i < tables->file_count; i++)
        if (tables->files[i].tables)
            sum += key_add_number(KEY_START, tables->files[i].tables->checksum);
    return json_sprintf("%016" PRIx64, sum);
}

/* Whoever wrote a revocation believes that the row is gone, so one that is void is an error. */
static json_int_t check_revocations(struct snapshot *snapshot)
{
    const struct catalog *catalog = &snapshot->catalog;
    json_int_t count = 0;
    struct fault fault;

    for (size_t i = 0; i < catalog->policy_file_count; i++) {
        const struct table_file *file = catalog->policy_files[i];

        for (size_t j = 0; j < file->policy.revocation_count; j++, count++) {
            if (catalog_check_revocable(catalog, &file->policy.revocations[j], &fault) == 0)
                continue;
            fault_add_context(&fault, "%s: revoked, item %zu", file->path, j + 1);
            add_error(snapshot, file->path, fault.message, false);
        }
    }
    return count;
}

struct snapshot *snapshot_build(const struct sources *sources)
{
    struct snapshot *snapshot = memory_new(1, sizeof(*snapshot));
    json_int_t pins, winners;
    size_t rows;

    snapshot->report =
        json_pack("{so s[] s[] sO}", "table_directories", list_directories(&sources->tables),
                  "files", "load_errors", "state", sources->state);
    snapshot->autotune = autotune_set_hold(sources->autotune);
    catalog_add_autotune(&snapshot->catalog, snapshot->autotune);
    /* A user's own record may have found a config wrong that a file's record would choose. */
    snapshot->catalog.autotune.distrusts_files = sources->knowledge == STATE_UNREAD;
    if (sources->knowledge == STATE_UNREAD_BANS)
        catalog_limit_delivery(&snapshot->catalog, DELIVERY_OFF,
                               "the state database, which cannot be read and may hold bans");
    pins = add_active(snapshot, sources, ORIGIN_PINNED);
    winners = add_active(snapshot, sources, ORIGIN_TUNED);
    add_active(snapshot, sources, ORIGIN_BANNED);
    rows = add_layers(snapshot, &sources->tables);
    add_layers(snapshot, &sources->descriptions);
    add_user_rows(snapshot, &sources->user_rows);
    node_init(&snapshot->catalog.node, sources->hardware, sources->verdicts);
    catalog_finish(&snapshot->catalog);
    json_object_update_new(snapshot->report,
                           json_pack("{sI sI sI sI sI}", "rows", (json_int_t)rows, "kernels",
                                     (json_int_t)snapshot->catalog.kernel_count, "pins", pins,
                                     "winners", winners, "verdicts",
                                     (json_int_t)json_array_size(sources->verdicts)));
    json_object_update_new(snapshot->report,
                           json_pack("{so ss sI}", "checksum", describe_checksum(&sources->tables),
                                     "delivery", delivery_names[snapshot->catalog.delivery],
                                     "revocations", check_revocations(snapshot)));
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    catalog_free(&snapshot->catalog);
    autotune_set_release(snapshot->autotune);
    map_free(&snapshot->user_rows);
    json_decref(snapshot->report);
    free(snapshot);
}
