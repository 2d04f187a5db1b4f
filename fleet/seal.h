/* A value in the store starts with a seal, which proves that a holder of the fleet's key stored
 * those bytes under that name. It hides nothing. */
#pragma once

#include <sodium.h>

#include "proto/buffer.h"
#include "proto/fleet_message.h"

struct seal_key {
    unsigned char bytes[crypto_generichash_KEYBYTES];
};

struct seal {
    unsigned char mac[crypto_generichash_BYTES]; /* of the name, and of all that follows it */
    double seconds, time;
};

struct seal_key seal_key_from(const struct buffer *secret);

/* `value` must start with room for the seal. */
void seal_apply(struct buffer *value, const struct seal_key *key, const char *name, double seconds);
bool seal_is_intact(const struct buffer *value, const struct seal_key *key, const char *name);

/* Tells this version from every other one. A damaged value has a tag too. */
void seal_tag(const struct buffer *value, char tag[FLEET_TAG_BYTES]);
