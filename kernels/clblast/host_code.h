/* Groups of routines that launch their kernels through the same host code. */
#pragma once

#include "tables/calls/routine.h"

bool host_code_is_shared(const struct routine *one, const struct routine *other);
