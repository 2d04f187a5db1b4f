/* The resolver's answer on the wire. */
#pragma once

#include "daemon/rpc/rpc.h"
#include "tables/resolve/resolve.h"

/* Packs a lookup's result. `extra` holds further fields for it, or is NULL. */
void lookup_pack_answer(struct buffer *out, const struct answer *answer, json_t *extra);

json_t *target_to_json(const struct target *target);
