/* The device buffers that all calls share, one for each of a call's arrays. They only grow. */
#pragma once

#include "kernels/clblast/operation.h"

/* Fills the operands and completes the call with them and a queue. Only inputs that earlier calls
 * left in place are not filled again. The device is idle afterwards. */
int buffers_bind(struct operation *operation, struct failure *failure);

/* For when a kernel may have written where it should not. */
void buffers_distrust(void);

/* Waits for the calls that were made. VERDICT_CRASHED if one of them faulted. */
int buffers_finish(struct failure *failure);

/* Copies `count` elements, from index `first` on, to the same place in `elements`. */
int buffers_read(const struct operand *operand, size_t first, size_t count, void *elements,
                 struct failure *failure);
