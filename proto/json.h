/* Between the wire and jansson's values, for the messages that are not on the lookup path.
 * libparamd does not use this, and so does not need jansson. */
#pragma once

#include <jansson.h>

#include "proto/pack.h"

/* What is nested too deeply for a reply goes as JSON text. */
void pack_json(struct buffer *out, json_t *value);

/* Takes an object from message_decode. What JSON cannot hold becomes null. */
json_t *object_to_json(const msgpack_object *object);

/* Whether that would lose nothing. */
bool object_fits_json(const msgpack_object *object);
