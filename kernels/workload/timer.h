/* What the phases ask of the child processes, one thing at a time. */
#pragma once

#include "kernels/trial/pipeline.h"
#include "kernels/workload/workload.h"

/* How many seconds a child may take for calls that the library would make in `ms`. */
double timer_patience(const struct workload *workload, double ms);

/* Asks the timer and waits. Fails only if no child could be started; the reply says the rest. */
int timer_ask(struct workload *workload, const struct call_request *request,
              struct call_reply *reply, struct fault *fault);

/* Checks a candidate's results, in a task of either kind. One that fails is marked and announced.
 * This function fails if the check could not be made. */
int timer_check(struct workload *workload, const struct call_group *group,
                struct candidate *candidate, enum call_task_kind kind,
                const struct workload_call *call, struct fault *fault);

struct race {
    struct call_group *group;
    struct candidate *const *candidates; /* at most CALL_TASK_MAX_SETS */
    size_t count;
    double batch_ms;
    bool is_final;
    bool has_begun;

    /* The last call's outcome. Without a time, the call could not be made. */
    double own_ms;
    struct speedup speedups[CALL_TASK_MAX_SETS]; /* zeroed for a candidate that did not run */
};

/* Races the candidates that the call may get against the library's own choice. One that fails is
 * marked and announced, and runs no more. */
int timer_race(struct workload *workload, struct race *race, const struct workload_call *call,
               struct fault *fault);

/* What a race costs for each candidate and round. */
double timer_round_seconds(const struct workload_call *call, double batch_ms);

/* For a pipeline's source: the request for one step of a trial, less its rows and calls. */
void timer_begin_trial_request(enum pipeline_step step, struct call_request *request);

int timer_run_pipeline(struct workload *workload, const struct pipeline_source *source,
                       void *context, double end, struct fault *fault);

struct prebuild {
    const struct call_group *group;
    const struct row_set *rows;
};

/* Fills the driver's cache on every core, so that the timer need not compile these by itself. */
int timer_prebuild(struct workload *workload, const struct prebuild *builds, size_t count,
                   double end, struct fault *fault);
