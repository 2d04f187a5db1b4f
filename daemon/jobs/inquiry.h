/* Decides, one run at a time, whether a failed check is the fault of its parameters. proto/blame.h
 * has the rule. */
#pragma once

#include "proto/blame.h"
#include "proto/worker.h"

/* How one worker ended. */
struct finding {
    enum verdict verdict;
    struct fault why;               /* unless it passed */
    char phase[WORKER_PHASE_BYTES]; /* its last, which names the routine that it was in */
    double phase_seconds;
};

/* Zeroed before the first run. */
struct inquiry {
    struct finding first;
    int control; /* the number of the control that is to run now, from 1; or 0 for the parameters */
    int repeats;
    double control_seconds;
};

enum inquiry_step {
    INQUIRY_NO_VERDICT = -1, /* the fault says why */
    INQUIRY_SETTLED,         /* the first run's verdict stands */
    INQUIRY_RUN,             /* `control` says what */
};

/* `timeout` is the check's, in seconds. */
enum inquiry_step inquiry_advance(struct inquiry *inquiry, const struct finding *finding,
                                  double timeout, struct fault *fault);
