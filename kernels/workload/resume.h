/* Goes on from the trials of searches that were cut short. */
#pragma once

#include "kernels/workload/subspace.h"

/* A new set of the calls that steered them, by routine_call_key. The caller frees it. */
struct map resume_list_calls(const struct workload *workload);

/* Gives a new subspace those of them that are its own. */
void resume_subspace(struct workload *workload, struct subspace *subspace);
