/* Makes one call with the rows in force, and compares what it did with what it should have. */
#pragma once

#include "kernels/clblast/operation.h"
#include "kernels/run/reference.h"

/* With `thorough`, every result and every other element of the operands' buffers. Otherwise some
 * hundreds of results, and the elements just after the last. */
int check_call(const struct routine_call *call, enum purpose purpose, bool thorough,
               struct accuracy *accuracy, struct failure *failure);
