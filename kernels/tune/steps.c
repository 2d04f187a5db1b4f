/* What the child processes of a search at one shape do. */
#include "kernels/run/library.h"
#include "kernels/run/routines.h"
#include "kernels/trial/race.h"
#include "kernels/tune/tuner.h"

enum {
    BATCH_MS = 2, /* short calls are timed in batches of about this length */
};

struct step {
    struct bench *bench;
    const struct trial_request *request;
    struct trial_reply *reply;
    struct failure *failure;
    struct variant variants[TRIAL_MAX_SETS];

    /* For a race against the library. The first set stays empty. */
    struct row_set sets[2];
    size_t repeats;
};

static int survey(struct step *step)
{
    const struct device_job *job = step->bench->job;
    struct variant variant;
    struct fault ignored;
    struct values row;

    if (!job->library)
        return 0;
    /* If the library will not tell, what is served is the row to beat. */
    if (job->library->own_row(job, &row, step->failure) < 0)
        return step->failure->verdict == VERDICT_UNSUPPORTED ? 0 : -1;
    step->reply->has_own_row = true;
    /* The row's names may live in this process only. A variant's are the description's. */
    if (variant_bind(&variant, job, &row, LIBRARY_NEWEST, &ignored) == 0)
        variant_params(&variant, &step->reply->own_row);
    return 0;
}

static int build(struct step *step)
{
    return bench_build(step->bench, step->variants, step->failure);
}

static int check(struct step *step)
{
    for (size_t i = 0; i < step->request->set_count; i++)
        if (bench_check_timed(step->bench, &step->variants[i], step->failure) < 0)
            return -1;
    return 0;
}

static int check_and_time(struct step *step)
{
    const double best_ms = step->request->cases->best_ms;

    if (check(step) < 0)
        return -1;
    return bench_time(step->bench, step->variants, best_ms > 0 ? best_ms : INFINITY,
                      step->reply->ms, step->failure);
}

static int verify(struct step *step)
{
    if (bench_check_tests(step->bench, step->variants, SIZE_MAX, step->failure) < 0 ||
        bench_check_timed_in_full(step->bench, step->variants, step->failure) < 0)
        return -1;
    step->reply->is_partial = step->bench->accuracy.is_partial;
    return 0;
}

static int run_race(struct step *step, size_t lane_count, race_lane *run)
{
    const struct race_rules rules = { SPEEDUP_FEWEST_ROUNDS, RACE_MOST_ROUNDS,
                                      .seconds = step->request->seconds };

    return race_run(&rules, lane_count, run, step, step->reply);
}

static int run_variant(void *context, size_t lane, double *ms)
{
    struct step *step = context;

    return bench_run(step->bench, &step->variants[lane], ms, step->failure);
}

static int race(struct step *step)
{
    if (check(step) < 0)
        return -1;
    step->reply->vacuous = bench_find_vacuous(step->bench);
    return run_race(step, step->request->set_count, run_variant);
}

static int run_call(void *context, size_t lane, double *ms)
{
    struct step *step = context;

    return step->bench->job->library->calls->time(&step->reply->call, &step->sets[lane],
                                                  step->repeats, ms, step->failure);
}

/* A search steers the library to the kernel with other rows and with offsets. A program gets only
 * the one row, so the library may well run another kernel there. */
static int race_library(struct step *step)
{
    const struct device_job *job = step->bench->job;
    struct row_set *rows = &step->sets[1];
    const struct routine *routine;
    double ms;

    rows->rows[rows->count++].kernel = job->description->kernel;
    variant_params(step->variants, &rows->rows->params);
    if (routines_find_timed(job, &routine, step->failure) < 0 ||
        variant_call(step->variants, routine, &step->reply->call, &step->failure->fault) < 0 ||
        job->library->calls->check(&step->reply->call, rows, &step->bench->accuracy,
                                   step->failure) < 0)
        return -1;
    /* The first call with a set builds it, so the library's is timed twice. */
    step->repeats = 1;
    if (run_call(step, 0, &ms) < 0 || run_call(step, 1, &ms) < 0 || run_call(step, 0, &ms) < 0)
        return -1;
    step->repeats = race_count_repeats(BATCH_MS, ms);
    return run_race(step, COUNT_OF(step->sets), run_call);
}

int tuner_perform(void *context, const struct trial_request *request, struct trial_reply *reply,
                  struct failure *failure)
{
    static int (*const run[])(struct step * step) = {
        [STEP_SURVEY] = survey, [STEP_BUILD] = build,
        [STEP_WARM] = check,    [STEP_TIME] = check_and_time,
        [STEP_CHECK] = check,   [STEP_VERIFY] = verify,
        [STEP_RACE] = race,     [STEP_RACE_LIBRARY] = race_library,
    };
    struct tuner *tuner = context;
    struct step step = {
        .bench = &tuner->bench, .request = request, .reply = reply, .failure = failure
    };

    for (size_t i = 0; i < request->set_count; i++)
        if (variant_bind(&step.variants[i], tuner->job, &request->sets[i].rows->params,
                         LIBRARY_NEWEST, &failure->fault) < 0)
            return -1;
    return run[request->step](&step);
}
