#pragma once

#include "tables/base/fault.h"

typedef int walk_visitor(void *context, const char *path, struct fault *fault);

/* Visits a file, or those under a folder that end in `suffix`, if there is one. It passes over
 * names that start with a dot, and stops at the first failure. */
int walk_files(const char *path, const char *suffix, walk_visitor *visit, void *context,
               struct fault *fault);
