/* Keeps every core compiling while one process times. Builders hand over their work through the
 * driver's cache or backend/images.h, so the timer's own build is quick. */
#pragma once

#include "kernels/trial/rig.h"

/* Runs until the source has no more, or until `end` on clock_seconds. However soon that is, the
 * first trial and the one that is being timed are seen through. */
int pipeline_run(struct rig *rig, const struct trial_source *source, double end,
                 struct fault *fault);

/* Runs the source's next trial alone. Returns 1 if there was one. */
int pipeline_run_one(struct rig *rig, const struct trial_source *source, struct fault *fault);
