/* Pools the launch records of one identity. The result is the same in any order. */
#pragma once

#include <jansson.h>

/* A new record: `base`, with every loss and every worse verdict in `others`, which may be packed.
 * Their times are left out, as one record may arrive by several routes and must count only once.
 * It adds the settings that it had no room for to the count. */
json_t *launch_merge(json_t *base, const json_t *others, size_t *left_out);
