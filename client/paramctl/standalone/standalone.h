/* Work that runs as the caller: space, verify and tune on a description's file, and searches on
 * many devices. Each runs the usual command against a private daemon, so that there is only one
 * kind of job. Each shape gets a fresh daemon, and so its result does not depend on the others'. */
#pragma once

#include "client/paramctl/command.h"

/* Whether an operand, which may be NULL, names a file and not a kernel. */
bool standalone_is_file(const char *operand);

/* For a command whose operands are a device and a kernel. */
bool standalone_is_needed(const struct invocation *invocation);

/* Calls `command`, with the kernel's name in place of any file's. */
enum exit_code standalone_run(struct invocation *invocation, command_fn *command);
