/* Checks and times a library's row through the public routines that read it. */
#pragma once

#include "kernels/run/reference.h"

/* The job's own list of routines, or else one for each piece of host code that launches the kernel.
 * Leaves out those from which a constraint bars the row. A built-in kernel has none. */
size_t routines_choose(const struct variant *variant,
                       const struct routine *chosen[DEVICE_JOB_MAX_ROUTINES]);

/* Compares every result of small calls. A failure names the call. */
int routines_check(const struct variant *variant, const struct routine *routine,
                   struct accuracy *accuracy, struct failure *failure);

/* The routine through which the job's description times its kernel. */
int routines_find_timed(const struct device_job *job, const struct routine **out,
                        struct failure *failure);

/* That routine's call, at the variant's shape. */
int routines_check_call(const struct variant *variant, struct accuracy *accuracy,
                        struct failure *failure);
int routines_time_call(const struct variant *variant, double *ms, struct failure *failure);
