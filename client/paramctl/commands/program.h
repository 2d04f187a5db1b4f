/* How `run` and `tune` start the user's program. */
#pragma once

#include "client/paramctl/command.h"

/* The mode that the options ask for, or NULL if the one in the environment is as cautious. */
const char *program_stricter_mode(const struct invocation *invocation);

/* Sets the variables that give a program its daemon, its mode and the adapters. */
void program_prepare(const struct invocation *invocation);

/* Becomes the program. If that fails, it says why and returns the exit code that a shell gives. */
enum exit_code program_execute(const struct invocation *invocation);

/* Whether a status from waitpid has one of those codes. */
bool program_did_not_start(int status);
