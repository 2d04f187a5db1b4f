/* What `watch` shares with `tune`. */
#pragma once

#include "client/paramctl/command.h"

/* Prints the result of a tuning job, and gives the exit code that fits it. */
enum exit_code tune_show_result(struct invocation *invocation, json_t *result);
