/* Runs a search's trials: in the pipeline here, or in those of a team on many devices. */
#pragma once

#include "kernels/trial/rig.h"

/* Runs until the source has no more, or until `end` on clock_seconds. */
int trials_run(struct rig *rig, const struct trial_source *source, double end, struct fault *fault);
