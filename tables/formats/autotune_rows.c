#include "tables/formats/autotune_rows.h"

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/base/packed.h"
#include "tables/formats/rows.h"
#include "tables/values/typed_value.h"

#define SCOPE_FIELDS "kernel", "device", "key", "library_version"

const char *const autotune_lists[] = { "pins", "bans", "records", NULL };

/* For each of those. */
static const char *const slot_fields[][7] = {
    { SCOPE_FIELDS, "precision" },
    { SCOPE_FIELDS, "precision", "params" },
    { SCOPE_FIELDS, "source", "own" },
};

size_t autotune_rows_count(const json_t *autotune)
{
    size_t count = 0;

    for (const char *const *list = autotune_lists; *list; list++)
        count += json_array_size(json_object_get(autotune, *list));
    return count;
}

json_t *autotune_rows_pack(const json_t *item)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&text, &size));

    typed_write_json(out, item);
    fclose(out);
    return memory_check(packed_new(text, size));
}

void autotune_rows_add_by_slot(json_t *slots, const json_t *autotune, const char *node)
{
    json_t *each;
    size_t j;

    for (size_t i = 0; autotune_lists[i]; i++) {
        json_array_foreach(json_object_get(autotune, autotune_lists[i]), j, each) {
            json_auto_t *item = packed_open_valid(each), *signed_item = json_copy(item);
            AUTO_FREE char *slot = rows_key(item, slot_fields[i]);
            json_t *items = rows_list_at(rows_map_at(slots, autotune_lists[i]), slot);

            if (node && !document_text(item, "node"))
                json_object_set_new(signed_item, "node", json_string(node));
            if (json_object_get(item, "outcomes"))
                json_array_append_new(items, autotune_rows_pack(signed_item));
            else
                json_array_append(items, signed_item);
        }
    }
}

json_t *autotune_rows_by_slot(const json_t *autotune)
{
    json_t *slots = json_object();

    autotune_rows_add_by_slot(slots, autotune, NULL);
    return slots;
}

json_t *autotune_rows_from_slots(const json_t *slots)
{
    json_auto_t *autotune = json_object();

    for (const char *const *list = autotune_lists; *list; list++) {
        json_t *by_slot = json_object_get(slots, *list);
        AUTO_FREE const char **keys = rows_sorted_keys(by_slot);

        for (const char **key = keys; *key; key++)
            json_array_extend(rows_list_at(autotune, *list), json_object_get(by_slot, *key));
    }
    return json_object_size(autotune) ? json_incref(autotune) : NULL;
}
