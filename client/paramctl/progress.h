/* A job's progress on stderr: one line that is redrawn on a terminal, and only notes elsewhere. */
#pragma once

#include "client/paramctl/command.h"

/* Runs a job, showing its progress under `title`. */
int progress_run_job(struct invocation *invocation, const char *method, json_t *arguments,
                     const char *title, json_t **result, struct fault *fault);
