/* Recent lookups' results, by the bytes that asked for them. The ranks of a parallel job all ask
 * the same things at once, and this answers the repeats without decoding or resolving anything. */
#pragma once

#include "daemon/rpc/stats.h"

enum {
    MEMO_BYTES = 2 * 1024 * 1024,
    MEMO_SLOTS = 32768,
};

/* A request's frame after its id, or a reply's. */
struct memo_text {
    const char *bytes;
    size_t size;
};

struct memo_entry {
    struct lookup_tally tally;
    uint32_t question_size, result_size;
    char bytes[]; /* the question, then the result */
};

/* Zeroed, it is empty. When it is full it starts again, so it needs no eviction. */
struct memo {
    size_t used;
    struct memo_entry *slots[MEMO_SLOTS];
    _Alignas(struct memo_entry) char entries[MEMO_BYTES];
};

const struct memo_entry *memo_find(const struct memo *memo, struct memo_text question);
void memo_add(struct memo *memo, struct memo_text question, struct memo_text result,
              struct lookup_tally tally);
void memo_clear(struct memo *memo);
