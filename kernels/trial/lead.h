/* The lead's side of a search on many devices. See proto/worker_team.h. */
#pragma once

#include "kernels/trial/rig.h"

/* Runs until the source has no more, or until `end` on clock_seconds. Returns 1 if every member was
 * lost before then, and fails if none of them had finished a trial. */
int lead_run(struct rig *rig, const struct trial_source *source, double end, struct fault *fault);
