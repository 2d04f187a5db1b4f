/* The result of the `plan` method. docs/reference/protocol.md is the contract. */
#pragma once

#include "proto/message.h"
#include "tables/calls/plan.h"

void plan_pack(struct buffer *out, const struct plan *plan);

/* The plan lives in `zone`, which `result` must have been decoded into. False if the result is
 * malformed or memory is short. */
bool plan_unpack(struct plan *plan, const msgpack_object *result, msgpack_zone *zone);
