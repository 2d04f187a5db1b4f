#include "daemon/state/overrides.h"

#include <string.h>
#include <time.h>

#include "tables/base/document.h"
#include "tables/formats/rows.h"

enum {
    GROUPS_PER_KERNEL = 16, /* more would make a write cheaper, and each lookup dearer */
};

json_t *overrides_row(const struct identity *device, enum origin origin, enum precision precision,
                      const struct values *shape)
{
    /* A pin is for a device's name, whatever else the request says. A winner also states the type
     * and architecture that it was measured on. */
    const bool needs_arch = origin == ORIGIN_TUNED || !device->name || device->is_generic;
    const bool needs_maker = origin == ORIGIN_TUNED || !device->name;

    return json_pack("{ss* ss* ss* ss* ss* so*}", "precision", precision_name(precision), "vendor",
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

enum origin overrides_origin(const json_t *entry)
{
    if (document_has_text(entry, "origin", origin_name(ORIGIN_BANNED)))
        return ORIGIN_BANNED;
    if (document_has_text(entry, "origin", origin_name(ORIGIN_PINNED)))
        return ORIGIN_PINNED;
    return ORIGIN_TUNED;
}

bool overrides_is_removal(const json_t *entry)
{
    return document_has_text(entry, "action", "remove");
}

void overrides_summarise(json_t *entry)
{
    json_t *row = json_object_get(entry, "row"), *evidence = json_object_get(row, "evidence");
    json_t *calls = json_object_get(evidence, "calls"), *measured;
    json_int_t won = 0, lost = 0;
    const char *call;

    if (!evidence)
        return;
    json_object_foreach(calls, call, measured) {
        won += json_number_value(json_array_get(measured, 0)) > 1;
        lost += json_number_value(json_array_get(measured, 0)) < 1;
    }
    json_object_set_new(entry, "evidence",
                        json_pack("{sO* sO* sI sI sI}", "version",
                                  json_object_get(evidence, "version"), "with",
                                  json_object_get(evidence, "with"), "calls",
                                  (json_int_t)json_object_size(calls), "won", won, "lost", lost));
    row = json_copy(row); /* the active set may share the old one */
    json_object_del(row, "evidence");
    json_object_set_new(entry, "row", row);
}

static map_key key_of_values(json_t *object)
{
    struct values values;
    struct fault ignored;

    if (values_from_json(&values, object, &ignored) < 0 || values.count == 0)
        return 0;
    return values_key(&values);
}

static map_key variant_of(const json_t *row)
{
    const json_t *evidence = json_object_get(row, "evidence");
    map_key key = key_of_values(json_object_get(row, "params"));
    const char *kernel;
    json_t *params;

    if (!evidence)
        return 0;
    /* A sum, as the kernels' order means nothing. */
    json_object_foreach(json_object_get(evidence, "with"), kernel, params)
        key += key_add_number(names_kernel_key(kernel), key_of_values(params));
    return key_add_text(key, document_text(evidence, "version"));
}

struct slot overrides_slot(const json_t *entry)
{
    const json_t *row = json_object_get(entry, "row");
    const struct identity device = rows_identity(row);
    const map_key table = key_add_text(names_kernel_key(document_text(entry, "kernel") ?: ""),
                                       document_text(entry, "origin"));
    map_key key = key_add_text(table, document_text(row, "precision"));

    key = key_add_text(key, device.name || device.arch ? NULL : document_text(row, "type"));
    key = key_add_number(key, device.name_key ?: device.vendor_key);
    if (overrides_origin(entry) == ORIGIN_BANNED)
        key = key_add_number(key, typed_values_key(json_object_get(row, "params")) +
                                      typed_values_key(json_object_get(row, "labels")));
    return (struct slot){
        .group = key_add_number(table, device.name ? 1 + device.name_key % GROUPS_PER_KERNEL : 0),
        .subject = key_add_number(key, device.arch_key),
        .shape = key_of_values(json_object_get(row, "shape")),
        .variant = variant_of(row),
    };
}
