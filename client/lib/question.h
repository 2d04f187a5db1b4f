/* A lookup's arguments: as a cache key, and as a request. */
#pragma once

#include "client/lib/paramd.h"
#include "proto/buffer.h"

enum {
    QUESTION_MAX_BYTES = 1024,
};

/* Any but the kernel may be NULL. */
struct question {
    const char *kernel, *device, *precision, *shape, *library_version;
};

struct question_key {
    uint64_t hash;
    size_t size;
    char bytes[QUESTION_MAX_BYTES + sizeof(uint64_t)];
};

/* Both give 0 or PARAMD_EINVAL. */
int question_make_key(const struct question *question, struct question_key *key);
int question_pack(const struct question *question, uint32_t id, struct buffer *out);
