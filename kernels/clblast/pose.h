/* Turns a call into an operation. */
#pragma once

#include "kernels/clblast/operation.h"

/* The routine may be NULL. */
bool pose_is_possible(const struct routine *routine);

/* It must be possible. */
void pose_call(struct operation *operation, const struct routine_call *call, enum purpose purpose);
