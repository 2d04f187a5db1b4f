/* Whether a problem's outputs are what they should be. */
#pragma once

#include "kernels/run/reference.h"

/* Marks as vacuous each "inout" buffer whose input would pass for the reference kernel's output. */
void compare_mark_slight_changes(struct problem *problem);

/* Compares the run that just ended with what is expected. */
int compare_outputs(const struct problem *problem, struct accuracy *accuracy,
                    struct failure *failure);
