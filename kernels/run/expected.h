/* Gives a problem its inputs, and finds what its outputs should come to. */
#pragma once

#include "kernels/run/problem.h"

int expected_find(struct problem *problem, struct failure *failure);

/* With the same inputs, for a variant that differs in a parameter that the reference keeps. */
int expected_find_again(struct problem *problem, const struct variant *variant,
                        struct failure *failure);
