/* Makes a call, and compares what it did with what it should have. */
#pragma once

#include "kernels/clblast/operation.h"
#include "kernels/run/reference.h"
#include "tables/calls/row_set.h"

/* With the rows in force. The CPU computes every result, and every other element of the operands'
 * buffers must be unchanged. */
int check_call(const struct routine_call *call, enum purpose purpose, struct accuracy *accuracy,
               struct failure *failure);

/* Whether that takes only milliseconds. */
bool check_is_quick(const struct routine_call *call);

/* Compares every result with what the library's own choice gives. The CPU computes those that
 * differ most, and some hundreds of others. */
int check_large_call(const struct routine_call *call, const struct row_set *rows,
                     struct accuracy *accuracy, struct failure *failure);
