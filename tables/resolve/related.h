/* What other devices use for a kernel: good places for a search to start. */
#pragma once

#include "tables/resolve/catalog.h"

/* A list of up to `most` distinct sets of parameters, from the most alike devices first. */
json_t *related_params(const struct kernel *kernel, const struct identity *device,
                       enum precision precision, const struct values *shape, size_t most);
