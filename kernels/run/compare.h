/* Whether a problem's outputs are what they should be. */
#pragma once

#include "kernels/run/reference.h"

/* Marks as vacuous each "inout" buffer whose input would pass for the reference kernel's output. */
void compare_mark_slight_changes(struct problem *problem);

/* Compares the run that just ended with what is expected. */
int compare_outputs(const struct problem *problem, struct accuracy *accuracy,
                    struct failure *failure);

/* After that, compares all of each output that was sampled, with values that the reference function
 * computes as they are needed. If that takes too long, it stops and marks `accuracy` as partial. */
int compare_with_function(const struct problem *problem, struct accuracy *accuracy,
                          struct failure *failure);
