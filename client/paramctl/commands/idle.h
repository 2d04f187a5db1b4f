#pragma once

#include "client/paramctl/command.h"

/* paramctl tune --idle */
enum exit_code idle_tune(struct invocation *invocation);
