/* A row's parameters that are not integers: strings, floats, bools and null. Unless the kernel's
 * description lists their values, they are only served; see description/axis.h. */
#pragma once

#include "tables/values/values.h"

/* `params` are those of the same row, whose names the labels must not repeat. */
int labels_check(json_t *labels, const json_t *params, struct fault *fault);
