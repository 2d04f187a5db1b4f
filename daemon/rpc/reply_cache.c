#include "daemon/rpc/reply_cache.h"

#include <string.h>
#include <sys/param.h>

enum {
    WAYS = 4, /* the slots that one question may take, which bounds what collisions can cost */
    MAX_ENTRY_BYTES = 2048,
};

static size_t first_slot(struct frame_bytes question)
{
    map_key key = KEY_START;
    size_t at = 0;

    for (uint64_t word; question.size - at >= sizeof(word); at += sizeof(word)) {
        memcpy(&word, question.bytes + at, sizeof(word));
        key = key_add_number(key, word);
    }
    key = key_add_number(key_add_bytes(key, question.bytes + at, question.size - at), 0);
    return key % (REPLY_CACHE_SLOTS / WAYS) * WAYS;
}

/* The slot that holds the question, else a free one, else the last that it may take. */
static size_t find_slot(const struct reply_cache *replies, struct frame_bytes question,
                        bool *holds_it)
{
    const size_t first = first_slot(question);
    size_t slot = first;

    for (const struct cached_reply *entry; (entry = replies->slots[slot]); slot++) {
        *holds_it = entry->question_size == question.size &&
                    memcmp(entry->bytes, question.bytes, question.size) == 0;
        if (*holds_it || slot == first + WAYS - 1)
            break;
    }
    return slot;
}

const struct cached_reply *reply_cache_find(const struct reply_cache *replies,
                                            struct frame_bytes question)
{
    bool holds_it = false;
    const size_t slot = find_slot(replies, question, &holds_it);

    return holds_it ? replies->slots[slot] : NULL;
}

void reply_cache_add(struct reply_cache *replies, struct frame_bytes question,
                     struct frame_bytes result, struct lookup_tally tally)
{
    const size_t size = roundup(sizeof(struct cached_reply) + question.size + result.size,
                                _Alignof(struct cached_reply));
    struct cached_reply *entry;
    bool replaces;

    if (size > MAX_ENTRY_BYTES)
        return;
    if (replies->used + size > REPLY_CACHE_BYTES)
        reply_cache_clear(replies);
    entry = (struct cached_reply *)(replies->entries + replies->used);
    replies->used += size;
    *entry = (struct cached_reply){ tally, (uint32_t)question.size, (uint32_t)result.size };
    memcpy(mempcpy(entry->bytes, question.bytes, question.size), result.bytes, result.size);
    replies->slots[find_slot(replies, question, &replaces)] = entry;
}

void reply_cache_clear(struct reply_cache *replies)
{
    if (replies->used)
        memset(replies->slots, 0, sizeof(replies->slots));
    replies->used = 0;
}
