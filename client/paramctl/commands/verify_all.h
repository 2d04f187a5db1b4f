#pragma once

#include "client/paramctl/command.h"

/* Checks every row that the device in `arguments` is served, and prints each result as it comes. */
enum exit_code verify_all(struct invocation *invocation, json_t *arguments);
