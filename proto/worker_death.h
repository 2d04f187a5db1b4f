/* What the end of a process says about the parameters that it was running. The daemon and the
 * worker both supervise processes, and must agree. */
#pragma once

#include "tables/base/fault.h"
#include "tables/values/verdict.h"

/* For a process that ended without answering, by `signal` or else with `exit_status`. Gives
 * VERDICT_CRASHED, or VERDICT_ERROR if the cause lay outside it. `who` starts the message. */
enum verdict worker_death(const char *who, int exit_status, int signal, struct fault *fault);
