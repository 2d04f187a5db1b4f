/* What the child processes of a search for calls do. */
#include <math.h>

#include "kernels/trial/race.h"
#include "kernels/workload/workload.h"

enum {
    QUICK_ROUNDS = 3,
    FINAL_ROUNDS = 3 * SPEEDUP_FEWEST_ROUNDS,
    COMPARABLE_FACTOR = 16, /* a call's result predicts those of calls up to this much longer */
};

/* A variant that takes this many times as long as the best is out of the running. */
static const double HOPELESS = 2;

struct step {
    const struct call_runner *runner;
    const struct trial_request *request;
    struct trial_reply *reply;
    struct failure *failure;
    double expected_ms; /* of the call in a race */
};

static const struct row_set own_choice;

static int find_own_row(struct step *step)
{
    const struct kernel_row *row = step->request->sets->rows;

    return step->runner->own_row(row->kernel, step->request->cases->call.kind.precision,
                                 &row->params, &step->reply->own_row, step->failure);
}

static int build(struct step *step)
{
    return step->runner->build(&step->request->cases->call.kind, step->request->sets,
                               step->failure);
}

/* Times a batch of calls that each take about `*ms`, and gives the time that they did take. */
static int time_batch(struct step *step, const struct routine_call *call,
                      const struct row_set *rows, double *ms)
{
    const size_t repeats = race_count_repeats(step->request->batch_ms, *ms);

    return step->runner->time(call, rows, repeats, ms, step->failure);
}

/* How many times as long as the best the variant took at the shorter calls that are comparable
 * with this one, where it did best. 0 if there are too few of them to tell. */
static double least_lag(const struct step *step, size_t at)
{
    const struct trial_case *calls = step->request->cases;
    double least = INFINITY;
    size_t count = 0;

    for (size_t i = 0; i < at; i++) {
        if (calls[i].best_ms == 0 || calls[i].own_ms * COMPARABLE_FACTOR < calls[at].own_ms)
            continue;
        least = fmin(least, step->reply->ms[i] / calls[i].best_ms);
        count++;
    }
    return count >= 2 ? least : 0;
}

/* Most of a search's variants are slow, and most of its time would go on their longest calls. */
static int time_call(struct step *step, size_t at)
{
    const struct trial_case *asked = &step->request->cases[at];
    const double lag = least_lag(step, at);
    double *ms = &step->reply->ms[at], first;

    if (asked->best_ms > step->request->batch_ms && lag > HOPELESS) {
        *ms = asked->best_ms * lag;
        return 0;
    }
    if (step->runner->time(&asked->call, step->request->sets, 1, &first, step->failure) < 0)
        return -1;
    *ms = asked->own_ms > 0 ? fmin(asked->own_ms, first) : first;
    if (time_batch(step, &asked->call, step->request->sets, ms) < 0)
        return -1;
    *ms = fmin(*ms, first);
    return 0;
}

static int time_calls(struct step *step)
{
    for (size_t i = 0; i < step->request->case_count; i++)
        if (time_call(step, i) < 0)
            return -1;
    return 0;
}

/* The first lane is the library's own choice. */
static const struct row_set *rows_in_lane(const struct step *step, size_t lane)
{
    return lane > 0 ? &step->request->sets[lane - 1] : &own_choice;
}

static int run_lane(void *context, size_t lane, double *ms)
{
    struct step *step = context;

    *ms = step->expected_ms;
    return time_batch(step, &step->request->cases->call, rows_in_lane(step, lane), ms);
}

static int race(struct step *step)
{
    const struct trial_request *request = step->request;
    const struct race_rules rules = {
        .fewest_rounds = QUICK_ROUNDS,
        .most_rounds = request->is_final ? FINAL_ROUNDS : QUICK_ROUNDS,
        .seconds = INFINITY,
        .rotates = true,
        .drops_decided = true,
    };
    const struct trial_case *raced = request->cases;
    double ms;

    /* The first call with a set builds it. */
    for (size_t lane = 0; lane <= request->set_count; lane++) {
        if (step->runner->time(&raced->call, rows_in_lane(step, lane), 1, &ms, step->failure) < 0)
            return -1;
        if (lane == 0)
            step->expected_ms = raced->own_ms > 0 ? fmin(raced->own_ms, ms) : ms;
    }
    return race_run(&rules, 1 + request->set_count, run_lane, step, step->reply);
}

static int check_call(struct step *step)
{
    return step->runner->check(&step->request->cases->call, step->request->sets,
                               &(struct accuracy){ 0 }, step->failure);
}

static int check_routine(struct step *step)
{
    const struct call_kind *kind = &step->request->cases->call.kind;

    return step->runner->check_routine(kind->routine, kind->precision, step->request->sets,
                                       &(struct accuracy){ 0 }, step->failure);
}

/* Other rows can pad a batch of small matrices until it does not fit the device, or be refused by
 * the library. That ends their trial, not the job. A builder's error only retires the builder. */
static bool is_fault_of_rows(const struct trial_request *request, enum verdict verdict)
{
    if (request->sets->count == 0)
        return false;
    return verdict == VERDICT_UNSUPPORTED ||
           (verdict == VERDICT_ERROR && request->step != STEP_BUILD);
}

int workload_perform(void *context, const struct trial_request *request, struct trial_reply *reply,
                     struct failure *failure)
{
    static int (*const run[])(struct step * step) = {
        [STEP_SURVEY] = find_own_row, [STEP_BUILD] = build,      [STEP_WARM] = time_calls,
        [STEP_TIME] = time_calls,     [STEP_CHECK] = check_call, [STEP_VERIFY] = check_routine,
        [STEP_RACE_LIBRARY] = race,
    };
    const struct workload *workload = context;
    struct step step = { workload->library->calls, request, reply, .failure = failure };

    if (request->forgets_builds)
        step.runner->forget_builds();
    if (run[request->step](&step) == 0)
        return 0;
    if (is_fault_of_rows(request, failure->verdict)) {
        failure->damaged |= failure->verdict == VERDICT_ERROR;
        failure->verdict = VERDICT_INVALID;
    }
    return -1;
}
