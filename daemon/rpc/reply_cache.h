/* Recent lookups' results, by the bytes that asked for them. The ranks of a parallel job all ask
 * the same things at once, and this answers the repeats without decoding or resolving anything. */
#pragma once

#include "daemon/rpc/stats.h"

enum {
    REPLY_CACHE_BYTES = 2 * 1024 * 1024,
    REPLY_CACHE_SLOTS = 32768,
};

/* A request's frame after its id, or a reply's. */
struct frame_bytes {
    const char *bytes;
    size_t size;
};

struct cached_reply {
    struct lookup_tally tally;
    uint32_t question_size, result_size;
    char bytes[]; /* the question, then the result */
};

/* Zeroed, it is empty. When it is full it starts again, so it needs no eviction. */
struct reply_cache {
    size_t used;
    struct cached_reply *slots[REPLY_CACHE_SLOTS];
    _Alignas(struct cached_reply) char entries[REPLY_CACHE_BYTES];
};

const struct cached_reply *reply_cache_find(const struct reply_cache *replies,
                                            struct frame_bytes question);
void reply_cache_add(struct reply_cache *replies, struct frame_bytes question,
                     struct frame_bytes result, struct lookup_tally tally);
void reply_cache_clear(struct reply_cache *replies);
