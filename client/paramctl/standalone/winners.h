/* The table file that `tune FILE.json --output` writes. */
#pragma once

#include "client/paramctl/command.h"

/* Before the search, so that none is run in vain: whether the file can and may be replaced. */
int winners_check_path(const char *path, struct fault *fault);

/* Adds the daemon's winners to those of earlier shapes, and writes them all. So a run that is
 * interrupted keeps the shapes that it finished. */
enum exit_code winners_save(struct invocation *invocation);
