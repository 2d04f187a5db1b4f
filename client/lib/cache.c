#include "client/lib/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Reading a mapping past the end of its file raises SIGBUS, which a guest must never risk. */
static bool is_safe_to_map(int fd)
{
    const int seals = fcntl(fd, F_GET_SEALS);
    struct stat status;

    return seals >= 0 && seals & F_SEAL_SHRINK && fstat(fd, &status) == 0 &&
           status.st_size >= (off_t)sizeof(struct counter_page);
}

void cache_follow(struct cache *cache, int fd)
{
    void *page = MAP_FAILED;

    if (cache->page)
        munmap((void *)cache->page, sizeof(*cache->page));
    if (fd >= 0 && is_safe_to_map(fd))
        page = mmap(NULL, sizeof(*cache->page), PROT_READ, MAP_SHARED, fd, 0);
    cache->page = page == MAP_FAILED ? NULL : page;
}

uint64_t cache_generation(const struct cache *cache)
{
    return cache->page ? counter_read(cache->page) : 0;
}

paramd_params *cache_find(const struct cache *cache, const struct question_key *key)
{
    const struct cache_entry *set = cache->sets[key->hash % CACHE_SETS];
    const uint64_t generation = cache_generation(cache);

    for (const struct cache_entry *entry = set; generation && entry < set + CACHE_WAYS; entry++)
        if (entry->hash == key->hash && entry->generation == generation &&
            entry->key_size == key->size && memcmp(entry->key, key->bytes, key->size) == 0)
            return params_share(entry->params);
    return NULL;
}

static void drop(struct cache_entry *entry)
{
    paramd_params_free(entry->params);
    free(entry->key);
}

/* The oldest entry of the set gives way. */
void cache_add(struct cache *cache, const struct question_key *key, uint64_t generation,
               paramd_params *params)
{
    struct cache_entry *set = cache->sets[key->hash % CACHE_SETS];
    char *copy = generation ? malloc(key->size) : NULL;

    if (!copy)
        return;
    drop(&set[CACHE_WAYS - 1]);
    memmove(set + 1, set, (CACHE_WAYS - 1) * sizeof(*set));
    set[0] = (struct cache_entry){ key->hash, generation, params_share(params),
                                   memcpy(copy, key->bytes, key->size), key->size };
}

void cache_free(struct cache *cache)
{
    for (size_t set = 0; set < CACHE_SETS; set++)
        for (size_t way = 0; way < CACHE_WAYS; way++)
            drop(&cache->sets[set][way]);
    cache_follow(cache, -1);
}
