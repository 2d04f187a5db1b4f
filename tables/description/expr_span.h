/* Evaluates an expression for whole ranges of its variables at once. */
#pragma once

#include "tables/description/expr.h"

/* Both ends are included. */
struct span {
    int64_t low, high;
};

/* Holds every result that the variables can give, and maybe more. If each variable has one value,
 * so has the result, unless the expression overflows or divides by zero. */
struct span expr_span(const struct expr *expr, const struct span *variables);
