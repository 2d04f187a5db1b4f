#pragma once

#include <jansson.h>

#include "tables/values/precision.h"

/* From text or a number of bits, as table files have it. NULL is PRECISION_ANY. */
int precision_from_json(const json_t *value, enum precision *out, struct fault *fault);
