/* Makes sure that a failure in a search is the rows' own, by the rule in proto/blame.h. A failed
 * trial is not tried again by later searches, and failed rows that programs get are withheld. */
#pragma once

#include "kernels/trial/rig.h"

/* Fails unless the request's rows are to blame for the reply. Each run gets a fresh child and
 * `patience` seconds. Rows that are not in use are not run again, and a recent control will do. */
int confirm_failure(struct rig *rig, const struct trial_request *request,
                    const struct trial_reply *reply, bool is_in_use, double patience,
                    struct fault *fault);
