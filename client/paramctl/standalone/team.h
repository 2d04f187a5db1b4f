/* tune --slurm and --gpus. The search itself is the worker's; see proto/worker_team.h. */
#pragma once

#include "client/paramctl/command.h"

bool team_is_asked(const struct invocation *invocation);

/* Checks the options, and has the private daemon's worker lead a team. */
enum exit_code team_prepare(const struct invocation *invocation);

/* The state directory for this search, beside the output, so that the same command resumes it. The
 * caller frees it. */
char *team_state_path(const struct invocation *invocation);

/* Call after each shape. Once all of them have ended well, there is nothing to resume. */
void team_finish(struct invocation *invocation, enum exit_code code);
