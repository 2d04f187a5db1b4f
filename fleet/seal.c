#include "fleet/seal.h"

#include <sys/param.h>
#include <time.h>

/* BLAKE2b, which is a MAC when it has a key. */
static struct seal_key hash(const struct seal_key *key, const void *bytes, size_t size)
{
    struct seal_key sum;

    crypto_generichash(sum.bytes, sizeof(sum), bytes, size, key ? key->bytes : NULL,
                       key ? sizeof(*key) : 0);
    return sum;
}

struct seal_key seal_key_from(const struct buffer *secret)
{
    return hash(NULL, secret->data, secret->size);
}

/* Each name has a key of its own. */
static struct seal_key mac_of(const struct buffer *value, const struct seal_key *key,
                              const char *name)
{
    const struct seal_key own = hash(key, name, strlen(name));
    const size_t start = offsetof(struct seal, seconds);

    return hash(&own, value->data + start, value->size - start);
}

void seal_apply(struct buffer *value, const struct seal_key *key, const char *name, double seconds)
{
    struct seal *seal = (struct seal *)value->data;
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    seal->seconds = seconds;
    seal->time = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    memcpy(seal->mac, mac_of(value, key, name).bytes, sizeof(seal->mac));
}

bool seal_is_intact(const struct buffer *value, const struct seal_key *key, const char *name)
{
    return value->size >= sizeof(struct seal) &&
           sodium_memcmp(value->data, mac_of(value, key, name).bytes, sizeof(*key)) == 0;
}

void seal_tag(const struct buffer *value, char tag[FLEET_TAG_BYTES])
{
    unsigned char start[FLEET_TAG_BYTES / 2] = { 0 };

    if (value->size)
        memcpy(start, value->data, MIN(sizeof(start), value->size));
    sodium_bin2hex(tag, FLEET_TAG_BYTES, start, sizeof(start));
}
