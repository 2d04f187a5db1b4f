/* A control is a variant that ought to work. It runs after another has failed: if it fails too, the
 * cause lies with the node or the description, and not with the parameters. */
#pragma once

#include "kernels/run/variant.h"
#include "proto/blame.h"

struct controls {
    const struct device_job *job;
    struct values suspect; /* the parameters that failed */
    bool must_fit;         /* the job's shape will not be rounded for them */

    struct values items[BLAME_MAX_CONTROLS]; /* with the description's own names */
    map_key keys[BLAME_MAX_CONTROLS];
    size_t count;
};

/* Adds these parameters, if they can run and are new. */
void controls_offer(struct controls *controls, const struct values *params);

/* Adds the description's trusted parameters, and then points of its space. */
void controls_complete(struct controls *controls);
