/* A member's side of a search on many devices. See proto/worker_team.h. */
#pragma once

#include "kernels/trial/rig.h"

/* Sets up the rig for an order of this command, and lends it out. */
typedef int member_lender(const char *command, json_t *order, const struct rig_borrower *borrower,
                          struct fault *fault);

/* Starts the task's relay, finds a device, and runs the trials that the lead hands out. `argument`
 * is "RANK/COUNT", or NULL under Slurm. */
void member_run(const char *argument, member_lender *lend);
