/* What an owner has had forgotten, as a list that the nodes share. Each item is a filter, as for
 * autotune_is_within, and voids the records that were made up to its "time". One with "cache" voids
 * entries of the kernel cache instead. A list may be NULL. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* The list's name in the store. */
#define FORGOTTEN_NAME "forgotten"

/* `item` is the head of a record, or is like an item. */
bool forgotten_covers(const json_t *list, const json_t *item);

/* Drops the items that the new one covers. False, and nothing changes, if it is covered itself. */
bool forgotten_add(json_t *list, json_t *item);
