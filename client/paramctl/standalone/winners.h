/* The table file that `tune FILE.json --output` writes. */
#pragma once

#include "client/paramctl/command.h"

/* Before the search, so that none is run in vain: whether the file is one that can be added to. */
int winners_check_path(const char *path, struct fault *fault);

/* Adds the daemon's winners to the file. Each replaces only a row for the same kernel, device,
 * precision and shape. */
enum exit_code winners_save(struct invocation *invocation);
