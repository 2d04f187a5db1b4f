/* Which rows CLBlast runs with. */
#pragma once

#include "kernels/base/failure.h"
#include "tables/calls/row_set.h"
#include "tables/values/precision.h"

/* Puts the set in force for the calls that follow. This is free for the library's own choice and
 * for the few sets used last, and otherwise takes about a millisecond for each row. */
int rows_select(const struct row_set *set, enum precision precision, struct failure *failure);
