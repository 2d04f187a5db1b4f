/* One row of a table: parameters, and the shape and library that they are for. */
#pragma once

#include "tables/description/space.h"
#include "tables/rows/about.h"
#include "tables/rows/evidence.h"
#include "tables/rows/requirement.h"
#include "tables/values/values.h"

/* Names that many rows share. */
struct columns {
    size_t count;
    const char *names[];
};

struct row {
    struct row *next;
    const struct columns *params;
    const struct columns *shape; /* or NULL */
    const int64_t *numbers;      /* the shape's, then the parameters' */
    uint32_t number;             /* its place in the table, from 1 */
    uint32_t from_shape; /* a bit for each parameter whose number is the place of a shape axis */
    const char *labels;  /* as JSON text, or NULL */
    const char *needs_library; /* or NULL */
    const struct about *about;
    const struct evidence *evidence;       /* or NULL */
    const struct requirement *requirement; /* or NULL */
};

void row_shape(const struct row *row, struct values *shape);

/* Parameters that stand for a shape axis take it from `asked`, else from the row's own shape. */
void row_params(const struct row *row, const struct values *asked, struct values *params);

/* The same with a number for each label that is a parameter of the space, which may be NULL.
 * Fails if the row's "requires" rules out the shape that was asked for. */
int row_variant(const struct row *row, const struct space *space, const struct values *asked,
                struct values *params, struct fault *why);

/* Fails if the row's shape has an axis that the kernel lacks, since it would hold at every size.
 * `description` may be NULL. */
int row_check_axes(const struct row *row, const struct description *description, struct fault *why);

/* Applies the row's "needs_library". `version` is NULL if it is unknown. */
int row_check_library(const struct row *row, const char *version, struct fault *why);
