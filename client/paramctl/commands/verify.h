/* What `verify` and `watch` share. */
#pragma once

#include "client/paramctl/command.h"

/* Prints the result of a check, and gives the exit code that fits it. */
enum exit_code verify_show_result(struct invocation *invocation, json_t *json);
