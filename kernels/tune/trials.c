/* Feeds a kernel's search through the pipeline. */
#include <stdlib.h>

#include "kernels/tune/pipeline.h"
#include "kernels/tune/tuner.h"

struct trials {
    struct tuner *tuner;
    struct point *points; /* all that have been admitted */
    size_t count;
};

static bool next_point(struct trials *trials, struct point *point)
{
    struct tuner *tuner = trials->tuner;

    if (tuner->order->most_trials > 0 && (int64_t)trials->count == tuner->order->most_trials)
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

static void write_request(void *context, size_t id, enum pipeline_step step, void *out)
{
    static const enum task_kind tasks[] = {
        [PIPELINE_BUILD] = TASK_BUILD,
        [PIPELINE_WARM] = TASK_CHECK,
        [PIPELINE_TIME] = TASK_TRIAL,
    };
    const struct trials *trials = context;
    const struct result *best = search_ranked(trials->tuner->search, 0);
    struct task_request *request = out;

    request->kind = tasks[step];
    request->count = 1;
    request->rival_ms = best ? best->ms : INFINITY;
    tuner_values(trials->tuner, &trials->points[id], request->params);
}

static double patience(void *context, size_t id, double build_seconds)
{
    (void)id;
    return tuner_patience(((const struct trials *)context)->tuner, build_seconds);
}

static void conclude(void *context, size_t id, const struct child_outcome *outcome,
                     const struct pipeline_cost *cost)
{
    const struct trials *trials = context;
    struct tuner *tuner = trials->tuner;
    double ms = INFINITY;

    if (outcome->verdict == VERDICT_PASSED) {
        ms = ((const struct task_reply *)outcome)->ms[0];
        tuner->slowest = fmax(tuner->slowest, cost->run_seconds);
    }
    tuner_announce(tuner, &trials->points[id], outcome, ms);
    search_report(tuner->search, &trials->points[id], ms);
}

static int confirm(void *context, size_t id, const struct child_outcome *outcome,
                   struct fault *fault)
{
    const struct trials *trials = context;

    return confirm_failure(trials->tuner, TASK_TRIAL, &trials->points[id], outcome, fault);
}

int trials_run(struct tuner *tuner, double end, struct fault *fault)
{
    static const struct pipeline_source source = { next, write_request, patience, conclude,
                                                   confirm };
    struct trials trials = { .tuner = tuner };
    const struct pipeline_setup setup = {
        .source = &source,
        .context = &trials,
        .service = &tuner->tasks.service,
        .timer = &tuner->timer,
        .device = &tuner->job->order->device.facts,
        .backend = tuner->job->backend,
        .data_bytes = device_job_bytes(tuner->job),
        .first_sets_patience = tuner->slowest == 0,
    };
    const int r = pipeline_run(&setup, end, fault);

    tuner->is_exhausted &= tuner->tried == trials.count; /* or some were still waiting */
    free(trials.points);
    return r;
}
