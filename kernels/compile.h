/* `paramd-worker compile`: builds a description's kernels for `paramctl check`, and runs none. */
#pragma once

#include <jansson.h>

/* The order is a loaded_description. */
void compile(json_t *order);
