/* Lets a stored verdict find its row again after the description has been edited. */
#pragma once

#include "tables/description/description.h"

enum {
    VERDICT_KEY_FORMS = 3,
};

/* A label's number follows from its place in a list, which an edit can change. So a verdict's
 * `params` hold a hash in its place. `labels` may be NULL. */
void verdict_key_hash_labels(json_t *params, json_t *labels);

/* The reverse. Labels that are no longer listed keep their hashes. */
void verdict_key_number_labels(const struct description *description, struct values *params);

/* Gives the values_key of each form in which a verdict on this row may be stored, and returns how
 * many there are. `description` may be NULL. */
size_t verdict_key_forms(const struct description *description, const struct values *params,
                         map_key keys[VERDICT_KEY_FORMS]);

/* Whether the description still has that back end and each axis of that shape, which is a map as
 * JSON text, or empty. */
bool verdict_key_can_repeat(const struct description *description, const char *backend,
                            const char *shape);

/* The shape to ask for, as a new map, to repeat the check behind a stored verdict. That is the one
 * asked for then, or NULL for none, unless a default has changed since. */
json_t *verdict_key_shape(const struct description *description, bool on_cpu, const json_t *stored);
