/* Keys and the hash table that they index.
 *
 * A key is a 64-bit hash that stands in for a name, so comparing names costs one instruction.
 * Among 100,000 names the chance of any collision is 3 in 10^10. Only the administrator's files
 * put names in the tables, so a client that crafts a collision misleads nobody but itself. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Zero means "no name". */
typedef uint64_t map_key;

#define KEY_START UINT64_C(0xcbf29ce484222325)

static inline map_key key_add_byte(map_key key, unsigned char byte)
{
    return (key ^ byte) * UINT64_C(0x100000001b3);
}

static inline map_key key_add_number(map_key key, uint64_t number)
{
    key = (key ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 29;
}

map_key key_add_bytes(map_key key, const void *bytes, size_t size);

/* Takes in the terminator too, so that "ab", "c" differs from "a", "bc". NULL counts as "". */
map_key key_add_text(map_key key, const char *text);

/* The same by whichever path the file was reached. */
static inline map_key key_of_file(const struct stat *status)
{
    return key_add_number(key_add_number(KEY_START, status->st_dev), status->st_ino);
}

/* A zeroed map is empty. It owns none of its values. */
struct map {
    struct map_slot {
        map_key key;
        void *value;
    } * slots;
    size_t count, capacity;
};

void *map_get(const struct map *map, map_key key);

/* Returns the value that `key` had, or NULL. `value` must not be NULL. */
void *map_put(struct map *map, map_key key, void *value);
void map_free(struct map *map);
