/* Whether this node is short of what a compiler or a driver needs. A variant that fails then may
 * only be the first to reach the limit, even if a smaller one still runs. */
#pragma once

#include "tables/base/fault.h"

/* Fails if the disk of the compiler's cache, or of its temporary files, is nearly full. */
int headroom_check_disk(struct fault *fault);

/* The same, and also fails if this process has come near a limit on its address space. */
int headroom_check(struct fault *fault);
