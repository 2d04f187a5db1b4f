/* A row's "requires": the sizes at which its parameters are right. It is what the kernel's
 * constraints come to for those parameters, so it holds where the description is not at hand. */
#pragma once

#include "tables/description/description.h"

struct requirement {
    struct values shape; /* the axes that the rules name, with the sizes assumed for them */
    const struct expr **rules;
    size_t rule_count;
};

/* The result lives in `arena`, and borrows nothing. */
int requirement_from_json(const struct requirement **out, json_t *json, struct arena *arena,
                          struct fault *fault);
json_t *requirement_to_json(const struct requirement *requirement);

/* An axis takes its size from `asked`, else from the row's `own` shape. */
int requirement_check(const struct requirement *requirement, const struct values *asked,
                      const struct values *own, struct fault *why);

/* A new "requires" for a spelt-out row of the kernel, or NULL if it is right at every size.
 * `has_shape_keys` is its table's. `library_version` is NULL if it is unknown. */
json_t *requirement_derive(const struct description *description, const json_t *row,
                           bool has_shape_keys, const char *library_version);
