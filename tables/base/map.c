#include "tables/base/map.h"

#include <stdlib.h>
#include <string.h>

#include "tables/base/memory.h"

map_key key_add_bytes(map_key key, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        key = key_add_byte(key, ((const unsigned char *)bytes)[i]);
    return key;
}

map_key key_add_text(map_key key, const char *text)
{
    return text ? key_add_bytes(key, text, strlen(text) + 1) : key_add_byte(key, 0);
}

static struct map_slot *find_slot(const struct map *map, map_key key)
{
    const size_t mask = map->capacity - 1;
    size_t at = (key ^ key >> 32) & mask;

    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

static void grow(struct map *map)
{
    const struct map old = *map;

    map->capacity = old.capacity ? 2 * old.capacity : 8;
    map->slots = memory_new(map->capacity, sizeof(*map->slots));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *find_slot(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void *map_get(const struct map *map, map_key key)
{
    return map->count ? find_slot(map, key)->value : NULL;
}

void *map_put(struct map *map, map_key key, void *value)
{
    struct map_slot *slot;
    void *previous;

    if (2 * map->count >= map->capacity)
        grow(map);
    slot = find_slot(map, key);
    previous = slot->value;
    map->count += !previous;
    *slot = (struct map_slot){ key, value };
    return previous;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){ 0 };
}
