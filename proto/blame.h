/* When a failure is blamed on the parameters: a control must pass in the same conditions, and the
 * failure must then repeat. This decides one run at a time. The daemon makes the runs for a check,
 * and kernels/trial/confirm.c for a search. */
#pragma once

#include "proto/worker.h"
#include "tables/values/verdict.h"

enum {
    BLAME_MAX_CONTROLS = 3,
};

/* How one run ended. A control that does not exist has FAULT_NOT_FOUND. */
struct finding {
    enum verdict verdict;
    struct fault why;               /* unless it passed */
    char phase[WORKER_PHASE_BYTES]; /* its last, which names the routine that it was in */
    double phase_seconds;
};

/* Zeroed before the first run, but for the timeout. */
struct blame {
    double timeout; /* in seconds, if a user chose it and it may therefore be too short; or 0 */
    struct finding first;
    int control; /* the number of the control that is to run now, from 1; or 0 for the parameters */
    int repeats;
    double control_seconds;
};

enum blame_step {
    BLAME_NO_VERDICT = -1, /* the fault says why */
    BLAME_SETTLED,         /* the first run's verdict stands */
    BLAME_RUN,             /* `control` says what */
};

enum blame_step blame_advance(struct blame *blame, const struct finding *finding,
                              struct fault *fault);

/* For a verdict that would withhold a row. */
bool blame_is_possible(enum verdict verdict);

/* Wrong results need none: the reference that they differ from has just run beside them. */
bool blame_needs_control(enum verdict verdict);

/* The start of the line of a compiler's log that best says what went wrong. */
const char *blame_first_complaint(const char *log);
