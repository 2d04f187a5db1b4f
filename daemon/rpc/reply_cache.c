#include "daemon/rpc/reply_cache.h"

#include <string.h>
#include <sys/param.h>

enum {
    WAYS = 4, /* the slots that one question may take, which bounds what collisions can cost */
    MAX_ENTRY_BYTES = 2048,
};

static size_t first_slot(struct memo_text question)
{
    map_key key = KEY_START;
    size_t at = 0;

    for (uint64_t word; question.size - at >= sizeof(word); at += sizeof(word)) {
        memcpy(&word, question.bytes + at, sizeof(word));
        key = key_add_number(key, word);
    }
    key = key_add_number(key_add_bytes(key, question.bytes + at, question.size - at), 0);
    return key % (MEMO_SLOTS / WAYS) * WAYS;
}

/* The slot that holds the question, else a free one, else the last that it may take. */
static size_t find_slot(const struct memo *memo, struct memo_text question, bool *holds_it)
{
    const size_t first = first_slot(question);
    size_t slot = first;

    for (const struct memo_entry *entry; (entry = memo->slots[slot]); slot++) {
        *holds_it = entry->question_size == question.size &&
                    memcmp(entry->bytes, question.bytes, question.size) == 0;
        if (*holds_it || slot == first + WAYS - 1)
            break;
    }
    return slot;
}

const struct memo_entry *memo_find(const struct memo *memo, struct memo_text question)
{
    bool holds_it = false;
    const size_t slot = find_slot(memo, question, &holds_it);

    return holds_it ? memo->slots[slot] : NULL;
}

void memo_add(struct memo *memo, struct memo_text question, struct memo_text result,
              struct lookup_tally tally)
{
    const size_t size = roundup(sizeof(struct memo_entry) + question.size + result.size,
                                _Alignof(struct memo_entry));
    struct memo_entry *entry;
    bool replaces;

    if (size > MAX_ENTRY_BYTES)
        return;
    if (memo->used + size > MEMO_BYTES)
        memo_clear(memo);
    entry = (struct memo_entry *)(memo->entries + memo->used);
    memo->used += size;
    *entry = (struct memo_entry){ tally, (uint32_t)question.size, (uint32_t)result.size };
    memcpy(mempcpy(entry->bytes, question.bytes, question.size), result.bytes, result.size);
    memo->slots[find_slot(memo, question, &replaces)] = entry;
}

void memo_clear(struct memo *memo)
{
    if (memo->used)
        memset(memo->slots, 0, sizeof(memo->slots));
    memo->used = 0;
}
