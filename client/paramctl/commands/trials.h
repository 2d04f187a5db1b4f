/* What follows a search's result, with a daemon or without: its failures, and for --explain,
 * --report and --t4, its trials. */
#pragma once

#include "client/paramctl/command.h"

/* Checks those options before the search, since a private daemon's trials cannot be had again. */
enum exit_code trials_check_options(const struct invocation *invocation);

/* For the job that the invocation followed last, even if that failed. */
enum exit_code trials_show(struct invocation *invocation);
