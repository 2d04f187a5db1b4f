/* Finds rows for a list of calls, and the evidence for applying them. */
#pragma once

#include "kernels/trial/rig.h"

/* Takes an encoded workload_order, and sends the job's events. */
void tune_calls(json_t *encoded_order);

/* Sets up such an order's rig, and lends it out in place of a search. */
int tune_calls_lend_rig(json_t *encoded_order, const struct rig_borrower *borrower,
                        struct fault *fault);
