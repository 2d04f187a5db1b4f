/* tune --slurm and --gpus. The search itself is the worker's; see proto/worker_team.h. */
#pragma once

#include "client/paramctl/command.h"

bool team_is_asked(const struct invocation *invocation);

/* Checks the options, and has the private daemon's worker lead a team. */
enum exit_code team_prepare(const struct invocation *invocation);

/* A search's state directory. It is beside the output, so that the same command resumes it. */
struct team_state {
    char *path;
    int lock;
    bool is_empty; /* no search has started in it */
};

int team_state_open(struct team_state *state, const struct invocation *invocation,
                    struct fault *fault);

/* Once its daemon has gone. When all the shapes have ended well, their directories go. */
void team_state_close(struct team_state *state, struct invocation *invocation, enum exit_code code);
