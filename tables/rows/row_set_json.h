/* A set of rows as JSON: a map from each kernel's full name to its parameters. */
#pragma once

#include "tables/calls/row_set.h"

/* Appends to `set`, which then borrows from `object`. NULL reads as no rows. */
int row_set_add_json(struct row_set *set, json_t *object, struct fault *fault);

json_t *row_set_to_json(const struct row_set *set);
