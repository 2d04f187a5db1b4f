#pragma once

#include "client/paramctl/command.h"

/* paramctl merge --usage: many nodes' usage as one list for `tune --calls`. */
enum exit_code merge_usage(struct invocation *invocation);
