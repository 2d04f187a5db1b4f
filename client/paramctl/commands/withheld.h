/* Checks that give withheld rows another chance. */
#pragma once

#include "client/paramctl/command.h"

/* Appends to `checks` the arguments of `verify` for each failure that withholds a row. `arguments`
 * are the command's own. Without a precision there, it takes every one or only the default.
 *
 * A failure that no check can repeat is named on stderr, and counted in `*left`. */
int withheld_list_checks(struct invocation *invocation, json_t *arguments, bool every_precision,
                         json_t *checks, size_t *left, struct fault *fault);

/* The arguments with only the fields that say which device, kernel and precision are meant. */
json_t *withheld_subject(const json_t *arguments);
