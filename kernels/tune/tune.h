/* Searches a kernel's space for parameters that beat what an app gets now. */
#pragma once

#include "kernels/trial/rig.h"

/* Takes a tune_order. Sends the job's events, up to and including the last. */
void tune(json_t *encoded_order);

/* Sets up such an order's rig, and lends it out. */
int tune_lend_rig(json_t *encoded_order, const struct rig_borrower *borrower, struct fault *fault);
