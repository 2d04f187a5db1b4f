/* Pins and bans for Triton kernels. */
#pragma once

#include "client/paramctl/command.h"

/* Prints the result of setting or removing one. */
void rules_print_change(json_t *result);
