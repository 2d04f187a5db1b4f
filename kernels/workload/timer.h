/* What the phases ask of the child processes, one thing at a time. */
#pragma once

#include "kernels/workload/workload.h"

map_key timer_build_key(const struct row_set *rows, const struct call_kind *kind);

/* Asks the timer and waits. Fails only if no child could be started; the reply says the rest. */
int timer_ask(struct workload *workload, const struct trial_request *request,
              struct trial_reply *reply, struct fault *fault);

/* Checks a candidate's results, in a STEP_CHECK or a STEP_VERIFY. One that fails is marked and
 * announced. This function fails if the check could not be made. */
int timer_check(struct workload *workload, const struct call_group *group,
                struct candidate *candidate, enum trial_step step, const struct workload_call *call,
                struct fault *fault);

struct race {
    struct call_group *group;
    struct candidate *const *candidates; /* at most TRIAL_MAX_SETS */
    size_t count;
    double batch_ms;
    bool is_final;
    bool has_begun;

    /* The last call's outcome. Without a time, the call could not be made. */
    double own_ms;
    struct speedup speedups[TRIAL_MAX_SETS]; /* zeroed for a candidate that did not run */
};

/* Races the candidates that the call may get against the library's own choice. One that fails is
 * marked and announced, and runs no more. */
int timer_race(struct workload *workload, struct race *race, const struct workload_call *call,
               struct fault *fault);

/* What a race costs for each candidate and round. */
double timer_round_seconds(const struct workload_call *call, double batch_ms);

struct prebuild {
    const struct call_group *group;
    const struct row_set *rows;
};

/* Fills the driver's cache on every core, so that the timer need not compile these by itself. */
int timer_prebuild(struct workload *workload, const struct prebuild *builds, size_t count,
                   double end, struct fault *fault);
