/* The "triton" part of a table file, on its way in or out. It must be valid, or NULL. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* "pins", "bans" and "records". Ends with NULL. */
extern const char *const autotune_lists[];

size_t autotune_rows_count(const json_t *autotune);

/* A new {list: {slot: [item...]}}. Items in one slot compete for the same questions. Records
 * are packed, since a fleet has very many; see packed.h. */
json_t *autotune_rows_by_slot(const json_t *autotune);

/* The same into existing `slots`. `node`, unless it is NULL, is given to items that name none. */
void autotune_rows_add_by_slot(json_t *slots, const json_t *autotune, const char *node);

json_t *autotune_rows_pack(const json_t *item);

/* The reverse, sorted by slot. NULL if there are no items. */
json_t *autotune_rows_from_slots(const json_t *slots);
