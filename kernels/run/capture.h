/* Takes what the outputs should be from a run of the reference kernel. */
#pragma once

#include "kernels/run/problem.h"

/* On how many draws of the inputs the reference is to run. The variants get the last. */
size_t capture_count_draws(const struct problem *problem);

/* After the reference's run on each of the `draws`. */
int capture_outputs(struct problem *problem, size_t draws, struct failure *failure);
