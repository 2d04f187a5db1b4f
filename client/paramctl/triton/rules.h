/* Pins and bans for Triton kernels. */
#pragma once

#include "client/paramctl/command.h"

/* Reads "A=1,B=text" into the arguments "params" and "labels". */
int rules_read_params(const char *text, json_t *arguments, struct fault *fault);

/* Prints the result of setting or removing one. */
void rules_print_change(json_t *result);
