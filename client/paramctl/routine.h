#pragma once

#include "client/paramctl/command.h"

/* Appends the kernels of the routine `name`, such as xgemv's three, or else `name` itself.
 * With its library in front, a name is always one kernel's. */
int routine_expand(struct invocation *invocation, const char *name, json_t *kernels,
                   struct fault *fault);
