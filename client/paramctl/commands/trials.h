/* What follows a search's result, with a daemon or without: its failures, and for --explain,
 * --report and --t4, its trials. */
#pragma once

#include "client/paramctl/command.h"

/* Checks those options before the search, since a private daemon's trials cannot be had again. */
enum exit_code trials_check_options(const struct invocation *invocation);

/* For the job that the invocation followed last. */
enum exit_code trials_show(struct invocation *invocation);

/* Complains that the job failed, and then shows its trials, which may say why. */
enum exit_code trials_complain(struct invocation *invocation, const struct fault *fault);
