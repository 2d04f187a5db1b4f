/* Feeds a kernel's search through the pipeline, or to a team. */
#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/trial/team/lead.h"
#include "kernels/tune/tuner.h"

struct trials {
    struct tuner *tuner;
    struct point *points; /* all that have been admitted */
    size_t count;
    size_t limit;             /* of `count`, for the present run */
    struct result first_pass; /* zeroed until there is one */
};

static bool next_point(struct trials *trials, struct point *point)
{
    struct tuner *tuner = trials->tuner;

    if (trials->count >= trials->limit ||
        (tuner->order->most_trials > 0 && (int64_t)trials->count == tuner->order->most_trials))
        return false;
    if (trials->count < tuner->opening_count)
        *point = tuner->openings[trials->count];
    else
        tuner->is_exhausted = !search_propose(tuner->search, point);
    return !tuner->is_exhausted;
}

static bool next(void *context, struct pipeline_candidate *candidate)
{
    struct trials *trials = context;
    struct variant variant;
    struct point point;

    do {
        if (!next_point(trials, &point))
            return false;
        trials->points = memory_grow(trials->points, trials->count, sizeof(point));
        trials->points[trials->count++] = point;
    } while (!tuner_bind(trials->tuner, &point, LIBRARY_NEWEST, &variant));
    *candidate = (struct pipeline_candidate){ trials->count - 1, variant_build_key(&variant) };
    return true;
}

static double best_ms(const struct trials *trials)
{
    const struct result *best = search_ranked(trials->tuner->search, 0);

    return best ? best->ms : INFINITY;
}

static void write_request(void *context, size_t id, enum pipeline_step step, void *request)
{
    const struct trials *trials = context;

    tuner_write_request(trials->tuner, &trials->points[id], step, best_ms(trials), request);
}

static double patience(void *context, size_t id, double build_seconds)
{
    (void)id;
    return tuner_patience(((const struct trials *)context)->tuner, build_seconds);
}

/* `ms` is INFINITY unless it passed. */
static void record(struct trials *trials, size_t id, const struct child_outcome *outcome, double ms,
                   double run_seconds)
{
    struct tuner *tuner = trials->tuner;

    if (outcome->verdict == VERDICT_PASSED) {
        tuner->slowest = fmax(tuner->slowest, run_seconds);
        if (trials->first_pass.ms == 0)
            trials->first_pass = (struct result){ trials->points[id], ms };
    }
    tuner_announce(tuner, &trials->points[id], outcome, ms);
    search_report(tuner->search, &trials->points[id], ms);
}

static void conclude(void *trials, size_t id, const struct child_outcome *outcome,
                     const struct pipeline_cost *cost)
{
    const bool passed = outcome->verdict == VERDICT_PASSED;

    record(trials, id, outcome, passed ? ((const struct task_reply *)outcome)->ms[0] : INFINITY,
           cost->run_seconds);
}

static int confirm(void *context, size_t id, const struct child_outcome *outcome,
                   struct fault *fault)
{
    const struct trials *trials = context;

    return confirm_failure(trials->tuner, TASK_TRIAL, &trials->points[id], outcome, fault);
}

static int run_here(struct trials *trials, size_t limit, double end, struct fault *fault)
{
    static const struct pipeline_source source = { next, write_request, patience, conclude,
                                                   confirm };
    int r;

    trials->limit = limit;
    r = tuner_run_pipeline(trials->tuner, &source, trials, end, fault);
    trials->limit = SIZE_MAX;
    return r;
}

static json_t *next_for_member(void *context, size_t *id)
{
    struct trials *trials = context;
    struct tune_variant variant = { .rival_ms = best_ms(trials) };
    struct pipeline_candidate candidate;

    if (!next(trials, &candidate))
        return NULL;
    *id = candidate.id;
    tuner_values(trials->tuner, &trials->points[*id], &variant.params);
    return tune_variant_encode(&variant);
}

static int conclude_for_member(void *trials, const struct team_outcome *told, struct fault *fault)
{
    struct child_outcome outcome;

    if (child_outcome_from_member(&outcome, told, 1, fault) < 0)
        return -1;
    record(trials, (size_t)told->id, &outcome,
           told->verdict == VERDICT_PASSED ? told->figures.items[0] : INFINITY, told->run_seconds);
    return 0;
}

static int lead_team(struct trials *trials, double end, struct fault *fault)
{
    static const struct lead_source source = { next_for_member, conclude_for_member };
    struct tuner *tuner = trials->tuner;
    struct tune_assist_order work = {
        .search = { .kernel = tuner->order->kernel,
                    .budget = tuner->order->budget,
                    .incumbent = tuner->order->incumbent },
        .setting = device_job_setting(tuner->job),
        .yardstick_ms = trials->first_pass.ms,
    };
    struct lead_setup setup = { &source,
                                trials,
                                { "tune", work.search.kernel.device, tuner->job->backend, NULL },
                                &tuner->shares,
                                tuner->arena };
    json_auto_t *encoded = NULL;

    tuner_values(tuner, &trials->first_pass.point, &work.yardstick);
    encoded = tune_assist_order_encode(&work);
    setup.order.work = encoded;
    child_stop(&tuner->timer, 1); /* a member has this device too */
    return lead_run(&setup, end, fault);
}

/* The first variant that passes here is the yardstick, which each member then runs too. */
static int run_with_team(struct trials *trials, double end, struct fault *fault)
{
    size_t before;
    int r;

    do {
        before = trials->count;
        if (run_here(trials, before + 1, end, fault) < 0)
            return -1;
    } while (trials->first_pass.ms == 0 && trials->count > before && clock_seconds() < end);
    r = trials->first_pass.ms > 0 ? lead_team(trials, end, fault) : 0;
    return r > 0 ? run_here(trials, SIZE_MAX, end, fault) : r;
}

int trials_run(struct tuner *tuner, double end, struct fault *fault)
{
    struct trials trials = { .tuner = tuner };
    const int r = lead_is_wanted() && !tuner->is_scout ? run_with_team(&trials, end, fault)
                                                       : run_here(&trials, SIZE_MAX, end, fault);

    tuner->is_exhausted &= tuner->tried == trials.count; /* or some were still waiting */
    free(trials.points);
    return r;
}
