/* A job's progress on stderr: one line that is redrawn on a terminal, and only notes elsewhere. */
#pragma once

#include "client/paramctl/command.h"

/* Runs a job, showing its progress under `title`. */
int progress_run_job(struct invocation *invocation, const char *method, json_t *arguments,
                     const char *title, json_t **result, struct fault *fault);

/* If `result` only says that a job was left running, prints that and returns true. */
bool progress_show_detached(const struct invocation *invocation, json_t *result);

/* The parts of progress_run_job, for a command that follows several jobs. Erase the line before
 * printing anything else. progress_show_note passes over events that are not worth one. */
__attribute__((format(printf, 1, 2))) void progress_draw(const char *format, ...);
void progress_erase(void);
void progress_show_note(const json_t *event);
