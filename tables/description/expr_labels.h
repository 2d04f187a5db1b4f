/* Comparisons between a parameter that is text or a float and a literal. */
#pragma once

#include "tables/description/expr_tree.h"
#include "tables/description/space.h"

/* Puts the parameter's own number in place of each such literal, and refuses any other use of
 * either. The first variables are the space's axes. `space` may be NULL. */
int expr_labels_resolve(const struct expr_node *root, const struct space *space,
                        struct arena *arena, struct fault *fault);
