/* The small calls that show whether a set of rows is right in a routine. */
#pragma once

#include "kernels/run/call_runner.h"

/* The call runner's check_routine. */
int cases_check(const struct routine *routine, enum precision precision, const struct row_set *rows,
                struct accuracy *accuracy, struct failure *failure);
