/* A lookup's arguments: as a cache key, and as a request. */
#pragma once

#include "client/lib/paramd.h"
#include "proto/buffer.h"

enum {
    QUESTION_MAX_BYTES = 1024 + sizeof(uint64_t), /* the texts, and the numbering */
};

/* Any but the kernel may be NULL. */
struct question {
    const char *kernel, *device, *precision, *shape, *library_version;
    uint64_t numbering; /* from visible_hash */
};

struct question_key {
    uint64_t hash;
    size_t size;
    char bytes[QUESTION_MAX_BYTES + sizeof(uint64_t)];
};

/* Both give 0 or PARAMD_EINVAL. */
int question_make_key(const struct question *question, struct question_key *key);
int question_pack(const struct question *question, uint32_t id, struct buffer *out);
