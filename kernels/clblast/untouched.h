/* Whether a call left alone everything but its results. */
#pragma once

#include "kernels/clblast/operation.h"

/* Reads the elements after the operand's last and, with `thorough`, all the others too. */
int untouched_check(const struct operation *operation, const struct operand *operand, bool thorough,
                    struct failure *failure);
