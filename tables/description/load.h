/* Reads a description and its source. docs/reference/descriptions.md is the format. */
#pragma once

#include "tables/base/document.h"
#include "tables/description/description.h"

/* A fault names the file. */
int description_load(struct description **out, const char *path, struct fault *fault);

/* Builds a description again from the `path`, `document` and `source` of one that was loaded. It
 * has the same version, unless another of its files has changed since. */
int description_restore(struct description **out, const char *path, json_t *document,
                        const char *source, struct fault *fault);

/* What a description may hold. */
extern const struct field description_file_fields[];
