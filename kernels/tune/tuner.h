/* The state of one tuning job, shared by its three phases: tune.c gathers what is known,
 * trials.c tries candidates, and race.c decides whether the best of them is to be served. */
#pragma once

#include "kernels/run/variant.h"
#include "kernels/search/search.h"
#include "kernels/trial/pipeline.h"
#include "kernels/tune/child_tasks.h"

struct tuner {
    const struct tune_order *order;
    const struct device_job *job;
    struct arena *arena; /* for the result */
    double began, budget;
    struct space space; /* the description's, less the axes that mean nothing here */
    struct search *search;
    struct sieve *sieve;
    struct child_tasks tasks;
    struct child timer; /* the only process that measures */
    double slowest;     /* the longest that any run on the device has rightly taken, in seconds */

    /* What the winner is compared with. Unless apps get it now, it is only a yardstick. */
    struct point baseline;
    bool has_baseline, baseline_is_served;

    struct values own_row; /* the library's, or empty */
    bool baseline_is_own_row;

    bool is_scout; /* its trials only propose openings for another search, and are not announced */

    struct point *openings; /* to be tried first */
    size_t opening_count;
    size_t tried, resumed;
    struct team_shares shares; /* if it runs on many devices */
    struct fault first_failure;
    struct fault first_misfit; /* why a candidate that keeps the constraints had no launch */
    bool is_exhausted;         /* the search has nothing more to propose */

    double least_ms;         /* a variant that takes less cannot win */
    struct result set_aside; /* the fastest of those, or zeroed */
    struct vacuous_output vacuous;
    bool is_partly_checked; /* some finalist was */

    /* For a hint that some parameter changes the result: a bit for each that was the reference's
     * in a wrong trial, or another in one that passed. */
    uint32_t innocent_params;
    size_t wrong_count;

    double control_expiry; /* until then, on clock_seconds, the node is taken to be sound */
};

/* It has no search yet. */
void tuner_start(struct tuner *tuner, const struct device_job *job, const struct tune_order *order,
                 struct arena *arena);
void tuner_stop(struct tuner *tuner);

int trials_run(struct tuner *tuner, double end, struct fault *fault);
int race_run(struct tuner *tuner, struct tune_result *result, struct fault *fault);

/* In explain.c: why nothing passed; why only the baseline did; and what the result does not show.
 */
int explain_failure(const struct tuner *tuner, struct fault *fault);
const char *explain_no_rival(const struct tuner *tuner);
void explain_warnings(const struct tuner *tuner, struct tune_result *result);

/* For a point that failed this task. Fails if the point may not be to blame. */
int confirm_failure(struct tuner *tuner, enum task_kind kind, const struct point *point,
                    const struct child_outcome *outcome, struct fault *fault);

/* False if the point breaks a constraint or one of the device's limits. */
bool tuner_bind(const struct tuner *tuner, const struct point *point, const char *library_version,
                struct variant *variant);
void tuner_values(const struct tuner *tuner, const struct point *point, struct values *values);

/* The time that the point really took, from one that is for the job's work. */
double tuner_own_ms(const struct tuner *tuner, const struct point *point, double ms);

/* How many seconds a child may take to run something that took `build_seconds` to build. */
double tuner_patience(const struct tuner *tuner, double build_seconds);

/* Asks the timer and waits. Fails if the reply has no verdict on the parameters. */
int tuner_call(struct tuner *tuner, const struct task_request *request, double patience,
               struct task_reply *reply, struct fault *fault);

/* For a pipeline's source. */
void tuner_write_request(const struct tuner *tuner, const struct point *point,
                         enum pipeline_step step, double rival_ms, struct task_request *request);
int tuner_run_pipeline(struct tuner *tuner, const struct pipeline_source *source, void *context,
                       double end, struct fault *fault);

/* Tells the daemon of a trial. `ms` counts only if it passed. */
void tuner_announce(struct tuner *tuner, const struct point *point,
                    const struct child_outcome *outcome, double ms);
