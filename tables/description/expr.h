/* Integer expressions with C's operators, and min, max, ceil_div, round_up and is_pow2. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tables/base/fault.h"
#include "tables/base/memory.h"

struct expr;
struct space;

/* `names` are the variables that `text` may use. They begin with the axes of `space`, if that is
 * given, so that its labels can be compared. The result lives in `arena`. */
int expr_parse(const struct expr **out, const char *text, const char *const *names, size_t count,
               const struct space *space, struct arena *arena, struct fault *fault);

/* `variables` is in the order of `names`. False on overflow or division by zero. */
bool expr_evaluate(const struct expr *expr, const int64_t *variables, int64_t *result);

const char *expr_text(const struct expr *expr);

/* Whether the expression mentions the variable at this place in `names`. */
bool expr_uses(const struct expr *expr, size_t variable);
