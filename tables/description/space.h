/* Search spaces: one axis for each parameter. A space is counted and indexed, never listed. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "tables/base/document.h"
#include "tables/description/axis.h"
#include "tables/values/values.h"

/* A zeroed space is empty. */
struct space {
    size_t count;
    struct axis axes[VALUES_MAX];
};

/* Adds an axis for each comment of these forms in a source file, however it is spaced or opened:
 *     // %RANGE% MACRO name start:end:step      (CUB's grammar)
 *     // %VALUES% MACRO name 1,2,4,8 */
int space_add_source(struct space *space, const char *text, struct arena *arena,
                     struct fault *fault);

/* Adds an axis for each {"name", "macro"?, "range": "start:end:step" | "values": [...]}. */
int space_add_json(struct space *space, json_t *list, struct arena *arena, struct fault *fault);

/* The form that space_add_json reads. */
json_t *space_to_json(const struct space *space);

/* By name or by macro; NULL if there is none, or no `space`. */
const struct axis *space_find(const struct space *space, const char *name);

/* The exact number of variants in decimal, however large. The caller frees it. */
char *space_count_variants(const struct space *space);

extern const struct field space_axis_fields[];
