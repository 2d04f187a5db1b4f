/* Recent answers, each good only while the daemon's generation stays the same. The caller locks. */
#pragma once

#include "client/lib/params.h"
#include "client/lib/question.h"
#include "proto/counter.h"

enum {
    CACHE_SETS = 256,
    CACHE_WAYS = 4,
};

/* Zeroed, it is empty and caches nothing. */
struct cache {
    const struct counter_page *page;
    struct cache_entry {
        uint64_t hash, generation;
        paramd_params *params;
        char *key;
        size_t key_size;
    } sets[CACHE_SETS][CACHE_WAYS];
};

/* Follows the counter that `fd` holds from now on, or none if that is -1. */
void cache_follow(struct cache *cache, int fd);

/* Zero if there is no counter or its daemon has gone. */
uint64_t cache_generation(const struct cache *cache);

/* A new reference, or NULL. */
paramd_params *cache_find(const struct cache *cache, const struct question_key *key);

/* `generation` is as it was before the question was sent. */
void cache_add(struct cache *cache, const struct question_key *key, uint64_t generation,
               paramd_params *params);
void cache_free(struct cache *cache);
