#include "daemon/state/overrides.h"

#include <string.h>
#include <time.h>

#include "tables/base/document.h"

json_t *overrides_row(const struct identity *device, enum origin origin, enum precision precision,
                      const struct values *shape)
{
    /* A pin is for a name, however much else a request says. A winner is for what was measured. */
    const bool needs_arch = origin == ORIGIN_TUNED || !device->name || device->is_generic;
    const bool needs_maker = origin == ORIGIN_TUNED || !device->name;

    return json_pack("{ss ss* ss* ss* ss* so*}", "precision", precision_name(precision), "vendor",
                     device->vendor, "type", needs_maker ? device_type_name(device->type) : NULL,
                     "arch", needs_arch ? device->arch : NULL, "device", device->name, "shape",
                     shape->count ? values_to_json(shape) : NULL);
}

json_t *overrides_entry(const char *action, enum origin origin, const char *kernel, json_t *row,
                        uid_t user)
{
    return json_pack("{sI sI ss ss ss so}", "time", (json_int_t)time(NULL), "user",
                     (json_int_t)user, "action", action, "origin", origin_name(origin), "kernel",
                     kernel, "row", row);
}

int overrides_append(struct store *store, json_t *entry, struct fault *fault)
{
    if (store_run(store,
                  "INSERT INTO choices (time, user, action, origin, kernel, row)"
                  " VALUES (:time, :user, :action, :origin, :kernel, :row)",
                  entry, NULL, fault) < 0)
        return -1;
    return json_object_set_new(entry, "id",
                               json_integer(sqlite3_last_insert_rowid(store->database)));
}

int overrides_recall(struct store *store, int64_t id, json_t *entry, struct fault *fault)
{
    json_auto_t *values = json_pack("{sI}", "id", (json_int_t)id), *found = NULL;

    if (store_run(store, "SELECT origin, kernel, row FROM choices WHERE id = :id", values, &found,
                  fault) < 0)
        return -1;
    if (json_object_update(entry, json_array_get(found, 0)) < 0)
        return fault_set(fault, FAULT_NOT_FOUND,
                         "there is no entry %lld; `paramctl history` lists them", (long long)id);
    return 0;
}

/* Worked out on reading, never stored, so that a later release may know more spellings. */
static map_key slot_of(const json_t *entry)
{
    json_t *row = json_object_get(entry, "row");
    struct identity device = {
        .name = document_text(row, "device"),
        .vendor = document_text(row, "vendor"),
        .arch = document_text(row, "arch"),
    };
    map_key key = names_kernel_key(document_text(entry, "kernel") ?: "");
    struct values shape;
    struct fault ignored;

    identity_derive(&device);
    values_from_json(&shape, json_object_get(row, "shape"), &ignored);
    key = key_add_text(key, document_text(entry, "origin"));
    key = key_add_text(key, document_text(row, "precision"));
    key = key_add_text(key, device.name || device.arch ? NULL : document_text(row, "type"));
    key = key_add_number(key, device.name_key ?: device.vendor_key);
    return key_add_number(key_add_number(key, device.arch_key), values_key(&shape));
}

int overrides_read(struct store *store, json_t **log, struct fault *fault)
{
    struct map seen = { 0 };

    if (store_run(store, "SELECT * FROM choices ORDER BY id", NULL, log, fault) < 0)
        return -1;
    for (size_t i = json_array_size(*log); i-- > 0;) {
        json_t *entry = json_array_get(*log, i);
        const bool is_newest = !map_put(&seen, slot_of(entry), entry);
        const bool is_removal = strcmp(document_text(entry, "action") ?: "", "remove") == 0;

        json_object_set_new(entry, "active", json_boolean(is_newest && !is_removal));
    }
    map_free(&seen);
    return 0;
}

static bool is_active(const json_t *entry)
{
    return json_is_true(json_object_get(entry, "active"));
}

json_t *overrides_find_active(json_t *log, const json_t *entry)
{
    const map_key slot = slot_of(entry);
    json_t *each;
    size_t i;

    json_array_foreach(log, i, each)
        if (is_active(each) && slot_of(each) == slot)
            return each;
    return NULL;
}

void overrides_add_tables(json_t *log, enum origin origin, json_t *tables)
{
    json_auto_t *rows_by_kernel = json_object();
    json_t *entry;
    size_t i;

    json_array_foreach(log, i, entry) {
        const char *kernel = document_text(entry, "kernel");

        if (!is_active(entry) ||
            strcmp(document_text(entry, "origin") ?: "", origin_name(origin)) != 0)
            continue;
        if (!json_object_get(rows_by_kernel, kernel)) {
            json_t *rows = json_array();

            json_array_append_new(tables, json_pack("{ss sO}", "kernel", kernel, "rows", rows));
            json_object_set_new(rows_by_kernel, kernel, rows);
        }
        json_array_append(json_object_get(rows_by_kernel, kernel), json_object_get(entry, "row"));
    }
}
