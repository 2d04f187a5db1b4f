#include "tables/formats/triton_rows.h"

#include <stdlib.h>

#include "tables/formats/rows.h"

#define SCOPE_FIELDS "kernel", "device", "key", "library_version"

const char *const triton_lists[] = { "pins", "bans", "records", NULL };

/* For each of those. */
static const char *const slot_fields[][7] = {
    { SCOPE_FIELDS, "precision" },
    { SCOPE_FIELDS, "precision", "params" },
    { SCOPE_FIELDS, "source" },
};

size_t triton_rows_count(const json_t *triton)
{
    size_t count = 0;

    for (const char *const *list = triton_lists; *list; list++)
        count += json_array_size(json_object_get(triton, *list));
    return count;
}

json_t *triton_rows_by_slot(const json_t *triton)
{
    json_t *slots = json_object(), *item;
    size_t j;

    for (size_t i = 0; triton_lists[i]; i++) {
        json_array_foreach(json_object_get(triton, triton_lists[i]), j, item) {
            char *slot = rows_key(item, slot_fields[i]);

            json_array_append(rows_list_at(rows_map_at(slots, triton_lists[i]), slot), item);
            free(slot);
        }
    }
    return slots;
}

json_t *triton_rows_from_slots(const json_t *slots)
{
    json_auto_t *triton = json_object();

    for (const char *const *list = triton_lists; *list; list++) {
        json_t *by_slot = json_object_get(slots, *list);
        const char **keys = rows_sorted_keys(by_slot);

        for (const char **key = keys; *key; key++)
            json_array_extend(rows_list_at(triton, *list), json_object_get(by_slot, *key));
        free(keys);
    }
    return json_object_size(triton) ? json_incref(triton) : NULL;
}
