/* Has the worker build a description's kernels. */
#pragma once

#include "tables/description/description.h"

/* Adds to `errors` what the compiler says. Sets "compiled" among the findings to the back end, or
 * else "not_compiled" to the reason. */
void compile_description(const struct description *description, json_t *findings, json_t *errors);
