/* Compiled kernels, shared among a job's processes. They live in memory, so that a job that is
 * killed leaves nothing behind. */
#pragma once

#include "tables/base/map.h"

/* Call before forking. Until then nothing is kept. */
void images_share(void);

void images_put(map_key key, const void *image, size_t size);

/* A copy for the caller to free, or NULL. */
void *images_get(map_key key);
