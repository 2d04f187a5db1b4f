/* The environment that turns the CLBlast and Triton adapters on. */
#pragma once

#include <stdbool.h>

/* The variables that adapters_enable may change. Ends with NULL. */
extern const char *const adapters_variables[];

/* Whether an outer `paramctl run` or prolog has done so. */
bool adapters_are_preloaded(void);

/* Adds to this process's variables, and keeps what they hold. Warns of a missing adapter. */
void adapters_enable(void);
