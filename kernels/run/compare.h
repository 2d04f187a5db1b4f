/* Whether a problem's outputs are what they should be. */
#pragma once

#include "kernels/run/reference.h"

/* Compares the run that just ended with what is expected. */
int compare_outputs(const struct problem *problem, struct accuracy *accuracy,
                    struct failure *failure);
