/* How `tune` and `watch` show the result of a tuning job. */
#pragma once

#include "client/paramctl/command.h"

/* Gives the exit code that fits the result. Unless that is EXIT_DONE, `fault` says why. */
enum exit_code tune_result_show(struct invocation *invocation, json_t *result, struct fault *fault);
