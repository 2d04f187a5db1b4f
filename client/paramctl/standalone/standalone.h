/* space, verify and tune on a description's file. Each runs the usual command against a private
 * daemon, so that there is only one kind of job. Each shape gets a fresh daemon, and so its result
 * does not depend on the others'. */
#pragma once

#include "client/paramctl/command.h"

/* Whether an operand, which may be NULL, names a file and not a kernel. */
bool standalone_is_file(const char *operand);

/* Calls `command` with the kernel's name in place of the file's. */
enum exit_code standalone_run(struct invocation *invocation, command_fn *command);
