#pragma once

#include "client/paramctl/command.h"

/* With the usage. */
int status_fetch(struct invocation *invocation, json_t **status, struct fault *fault);

/* One line with Triton's counts. */
const char *status_describe_autotune(const json_t *status);

/* A line about the fleet store's problem, or NULL if there is none. */
const char *status_describe_fleet_problem(const json_t *status);

/* Prints the load errors and the state's, each after `prefix`. Returns how many. */
size_t status_print_errors(FILE *to, const char *prefix, const json_t *report);
