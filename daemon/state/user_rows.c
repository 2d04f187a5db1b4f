#include "daemon/state/user_rows.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tables/formats/rows.h"
#include "tables/formats/writers.h"

#define SUFFIX ".json"

enum {
    MAX_OWNER_BYTES = 1024 * 1024, /* as JSON text */
};

/* The dot hides the folder from a scan for tables, should the state directory lie among them. */
void user_rows_init(struct layers *files, const char *state_directory)
{
    files->content = LAYER_TABLES;
    layers_add(files, memory_printf("%s/.users", state_directory), false);
}

bool user_rows_scan(struct layers *files, bool reread_all)
{
    const bool has_changes = layers_scan(files, reread_all);

    /* Only a file that has just been read has the other origin, and nobody is served from it yet.
     */
    for (size_t i = 0; i < files->file_count; i++)
        if (files->files[i].tables && files->files[i].tables->origin == ORIGIN_TABLE)
            files->files[i].tables->origin = ORIGIN_TUNED;
    return has_changes;
}

void user_rows_index(const struct layers *files, struct map *index)
{
    for (size_t i = 0; i < files->file_count; i++) {
        const struct layer_file *file = &files->files[i];
        const char *name = basename(file->path);

        if (file->tables)
            map_put(index, key_add_bytes(KEY_START, name, strlen(name) - strlen(SUFFIX)),
                    file->tables);
    }
}

const struct table_file *user_rows_find(const struct map *index, const char *owner)
{
    return map_get(index, key_add_bytes(KEY_START, owner, strlen(owner)));
}

static char *path_of(const struct layers *files, const char *owner)
{
    return memory_printf("%s/%s" SUFFIX, files->directories->path, owner);
}

static json_t *make_entry(const json_t *with_kernel, json_t *row)
{
    return json_pack("{sO sO}", "kernel", json_object_get(with_kernel, "kernel"), "row", row);
}

int user_rows_read(const struct layers *files, const char *owner, json_t *winners, json_t *bans,
                   struct fault *fault)
{
    AUTO_FREE char *path = path_of(files, owner);
    json_auto_t *document = NULL, *tables = NULL;
    json_t *table, *row;
    size_t i, j;

    if (access(path, F_OK) < 0)
        return 0;
    if (rows_read_document(path, &document, fault) < 0) {
        fault_append(fault, "; `paramctl forget` starts afresh");
        return -1;
    }
    tables = rows_spell_out(document);
    json_array_foreach(tables, i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            json_array_append_new(winners, make_entry(table, row));
    json_array_foreach(json_object_get(document, "revoked"), i, row)
        json_array_append_new(bans, make_entry(row, row));
    return 0;
}

int user_rows_write(const struct layers *files, const char *owner, const json_t *entries,
                    struct fault *fault)
{
    json_auto_t *document = rows_new_document(json_array());
    AUTO_FREE char *path = path_of(files, owner);
    json_t *entry;
    size_t i;

    if (json_array_size(entries) == 0)
        return access(path, F_OK) < 0 || unlink(path) == 0
                   ? 0
                   : fault_set(fault, FAULT_STORAGE, "cannot remove %s: %m", path);
    json_array_foreach(entries, i, entry) {
        json_t *row = json_object_get(entry, "row");

        if (json_object_get(row, "reason"))
            json_array_append(rows_list_at(document, "revoked"), row);
        else
            rows_append(json_object_get(document, "tables"), document_text(entry, "kernel"), row);
    }
    if (table_file_check(document, fault) < 0)
        return -1;
    if (json_dumpb(document, NULL, 0, WRITE_FLAGS) > MAX_OWNER_BYTES)
        return fault_set(fault, FAULT_BUSY,
                         "your rows would take over %d MiB; `paramctl forget` removes some",
                         MAX_OWNER_BYTES >> 20);
    /* A row's evidence names its user's calls, which are private. */
    if (mkdir(files->directories->path, 0700) < 0 && errno != EEXIST)
        return fault_set(fault, FAULT_STORAGE, "cannot make %s: %m", files->directories->path);
    return write_table_to_path(path, document, fault) < 0 ? -1 : 0;
}
