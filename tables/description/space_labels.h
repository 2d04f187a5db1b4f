/* Between a space's parameters as users write them, with labels, and as numbers. See axis.h.
 * Everywhere, `space` may be NULL, and then has no labels. */
#pragma once

#include "tables/description/space.h"

bool space_has_labels(const struct space *space);

/* Reads a map of parameters, which may be NULL, like values_from_json. */
int space_labels_read(const struct space *space, json_t *params, struct values *values,
                      struct fault *fault);

/* Adds the numbers of a row's labels to its integers. Labels of other names are left out. */
int space_labels_add(const struct space *space, json_t *labels, struct values *values,
                     struct fault *fault);

/* Removes the labelled parameters from `values`. Returns their labels, or NULL if there are none.
 */
json_t *space_labels_take(const struct space *space, struct values *values);

/* The same, and leaves `values` as they are. */
json_t *space_labels_of(const struct space *space, const struct values *values);

/* Sets the object's "params" to the integers, and its "labels" to the others if there are any. */
void space_labels_write(const struct space *space, const struct values *values, json_t *object);

/* In each map within `json` that has both, removes from "params" what "labels" has. */
void space_labels_hide_numbers(json_t *json);

/* As values_format, with labels. */
char *space_labels_format(const struct space *space, const struct values *values);
