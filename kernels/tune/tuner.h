/* The state of one tuning job, shared by its three phases: tune.c gathers what is known,
 * explore.c tries candidates, and judge.c decides whether the best of them is to be served. */
#pragma once

#include "kernels/run/variant.h"
#include "kernels/trial/rig.h"

struct tuner {
    const struct tune_order *order;
    const struct device_job *job;
    struct arena *arena; /* for the result */
    double began, budget;
    double give_up;        /* when judging stops looking for a leader that is right */
    struct space space;    /* the description's, less the axes that mean nothing here */
    struct search *search; /* NULL if its rig is only lent out */
    struct sieve *sieve;
    struct rig rig;
    struct bench bench; /* each child opens its own */

    /* What the winner is compared with. Programs need not get it now. */
    struct point baseline;
    bool has_baseline, baseline_is_served;

    struct values own_row; /* the library's, or empty */
    bool baseline_is_own_row;

    bool is_scout; /* its trials only propose openings for another search, and are not announced */

    struct point *openings; /* to be tried first */
    size_t opening_count;
    size_t tried, resumed;
    struct fault first_failure;
    struct fault first_misfit; /* why a candidate that keeps the constraints had no launch */
    bool is_exhausted;         /* the search has nothing more to propose */

    double least_ms;         /* a variant that takes less cannot win */
    struct result set_aside; /* the fastest of those, or zeroed */
    struct vacuous_output vacuous;
    bool is_partly_checked; /* the check of some finalist was partial */

    /* A bit for each parameter that cannot alone explain the wrong trials: it had the reference's
     * value in a wrong one, or another value in one that passed. */
    uint32_t innocent_params;
    size_t wrong_count;
};

/* It has no search yet. */
void tuner_start(struct tuner *tuner, const struct device_job *job, const struct tune_order *order,
                 struct arena *arena);
void tuner_stop(struct tuner *tuner);

/* In steps.c: the rig's `perform`. */
int tuner_perform(void *context, const struct trial_request *request, struct trial_reply *reply,
                  struct failure *failure);

/* The second and the third phase. */
int tuner_explore(struct tuner *tuner, double end, struct fault *fault);
int tuner_judge(struct tuner *tuner, struct tune_result *result, struct fault *fault);

/* In explain.c: why nothing passed, why only the baseline did, and what a result does not show. */
int explain_failure(const struct tuner *tuner, struct fault *fault);
const char *explain_no_rival(const struct tuner *tuner);
void explain_warnings(const struct tuner *tuner, struct tune_result *result);

/* False if the point breaks a constraint or one of the device's limits. */
bool tuner_bind(const struct tuner *tuner, const struct point *point, const char *library_version,
                struct variant *variant);
void tuner_values(const struct tuner *tuner, const struct point *point, struct values *values);
struct row_set tuner_rows(const struct tuner *tuner, const struct point *point);

/* Makes it a trial of the point. False if the point does not bind. */
bool tuner_make_trial(const struct tuner *tuner, const struct point *point, struct trial *trial);

/* Times are scaled to the job's amount of work. This gives the time that the point really took. */
double tuner_own_ms(const struct tuner *tuner, const struct point *point, double ms);

/* How many seconds a child may take to run something that took `build_seconds` to build. */
double tuner_patience(const struct tuner *tuner, double build_seconds);

/* Asks the timer and waits. Fails if the reply has no verdict on the parameters. */
int tuner_ask(struct tuner *tuner, const struct trial_request *request, double patience,
              struct trial_reply *reply, struct fault *fault);

/* Tells the daemon of a trial. */
void tuner_announce(struct tuner *tuner, const struct point *point,
                    const struct trial_reply *reply);
