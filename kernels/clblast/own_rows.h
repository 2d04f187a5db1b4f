/* The rows that CLBlast chooses by itself. It has no call that tells them, so they are read from
 * the source that it tries to compile. Afterwards, select the rows to run with again. */
#pragma once

#include "kernels/base/failure.h"
#include "tables/values/precision.h"
#include "tables/values/values.h"

/* Every integer that the library's own program for the kernel defines. Borrowed. */
json_t *own_rows_defines(const char *kernel, enum precision precision, struct failure *failure);

/* Just the parameters in `names`. */
int own_rows_get(const char *kernel, enum precision precision, const struct values *names,
                 struct values *row, struct failure *failure);
