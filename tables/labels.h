/* A row's parameters that are not integers: strings, floats, bools and null. They are only served;
 * constraints, checks and searches do not see them. */
#pragma once

#include "tables/values.h"

int labels_check(json_t *labels, const json_t *params, struct fault *fault);
