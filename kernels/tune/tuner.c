#include "kernels/tune/tuner.h"

#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/base/event.h"
#include "kernels/run/speed_limit.h"
#include "kernels/search/sieve.h"
#include "tables/description/space_labels.h"

void tuner_start(struct tuner *tuner, const struct device_job *job, const struct tune_order *order,
                 struct arena *arena)
{
    *tuner = (struct tuner){
        .order = order,
        .job = job,
        .arena = arena,
        .began = clock_seconds(),
        .budget = order->budget,
        .space = job->description->space,
    };
    child_tasks_init(&tuner->tasks, job);
}

void tuner_stop(struct tuner *tuner)
{
    child_stop(&tuner->timer, 1);
    search_free(tuner->search);
    sieve_free(tuner->sieve);
    free(tuner->openings);
    free(tuner->shares.items);
}

void tuner_values(const struct tuner *tuner, const struct point *point, struct values *values)
{
    values->count = tuner->space.count;
    for (size_t i = 0; i < values->count; i++) {
        values->names[i] = tuner->space.axes[i].name;
        values->numbers[i] = point->values[i];
    }
}

bool tuner_bind(const struct tuner *tuner, const struct point *point, const char *library_version,
                struct variant *variant)
{
    struct fault ignored;
    struct values params;

    tuner_values(tuner, point, &params);
    return variant_bind(variant, tuner->job, &params, library_version, &ignored) == 0;
}

double tuner_own_ms(const struct tuner *tuner, const struct point *point, double ms)
{
    struct variant variant;

    if (!tuner_bind(tuner, point, LIBRARY_NEWEST, &variant))
        return ms;
    return ms * variant_relative_work(&variant);
}

/* Some drivers finish compiling at the first launch, so a slow build earns a longer run. */
double tuner_patience(const struct tuner *tuner, double build_seconds)
{
    return tuner->slowest > 0 ? 4 + 3 * tuner->slowest + 5 * build_seconds : 60 + tuner->budget / 2;
}

int tuner_call(struct tuner *tuner, const struct task_request *request, double patience,
               struct task_reply *reply, struct fault *fault)
{
    const struct child_outcome *outcome = &reply->outcome;

    if (child_ask(&tuner->timer, &tuner->tasks.service, request, fault) < 0)
        return -1;
    child_reply(&tuner->timer, clock_seconds() + patience, reply);
    if (outcome->verdict == VERDICT_ERROR || outcome->verdict == VERDICT_UNSUPPORTED)
        return child_outcome_to_fault(outcome, fault);
    return 0;
}

void tuner_write_request(const struct tuner *tuner, const struct point *point,
                         enum pipeline_step step, double rival_ms, struct task_request *request)
{
    static const enum task_kind tasks[] = {
        [PIPELINE_BUILD] = TASK_BUILD,
        [PIPELINE_WARM] = TASK_CHECK,
        [PIPELINE_TIME] = TASK_TRIAL,
    };

    request->kind = tasks[step];
    request->count = 1;
    request->rival_ms = rival_ms;
    tuner_values(tuner, point, request->params);
}

int tuner_run_pipeline(struct tuner *tuner, const struct pipeline_source *source, void *context,
                       double end, struct fault *fault)
{
    const struct pipeline_setup setup = {
        .source = source,
        .context = context,
        .service = &tuner->tasks.service,
        .timer = &tuner->timer,
        .device = &tuner->job->order->device.facts,
        .backend = tuner->job->backend,
        .data_bytes = device_job_bytes(tuner->job),
        .first_sets_patience = tuner->slowest == 0,
    };

    return pipeline_run(&setup, end, fault);
}

static void note_agreement(struct tuner *tuner, const struct tune_trial *trial)
{
    const struct values *params = &trial->params;

    if (trial->verdict != VERDICT_PASSED && trial->verdict != VERDICT_WRONG)
        return;
    tuner->wrong_count += trial->verdict == VERDICT_WRONG;
    for (size_t i = 0; i < params->count; i++) {
        const int64_t own = params->numbers[i];
        const bool is_trusted =
            values_get(&tuner->job->spec->trusted, params->names[i], own) == own;

        tuner->innocent_params |= (uint32_t)(is_trusted == (trial->verdict == VERDICT_WRONG)) << i;
    }
}

void tuner_announce(struct tuner *tuner, const struct point *point,
                    const struct child_outcome *outcome, double ms)
{
    struct tune_trial trial = {
        .verdict = outcome->verdict,
        .seconds = clock_seconds() - tuner->began,
    };

    tuner_values(tuner, point, &trial.params);
    trial.labels = space_labels_of(&tuner->job->description->space, &trial.params);
    if (outcome->verdict == VERDICT_PASSED) {
        trial.ms = tuner_own_ms(tuner, point, ms);
        trial.rate = device_job_work(tuner->job) / ms;
        trial.implausible = ms < speed_limit_ms(tuner->job);
    } else {
        trial.detail = outcome->fault.message;
        if (!tuner->first_failure.message[0])
            tuner->first_failure = outcome->fault;
    }
    note_agreement(tuner, &trial);
    if (!tuner->is_scout)
        event_send(WORKER_EVENT_TRIAL, tune_trial_encode(&trial));
    json_decref(trial.labels);
    tuner->tried++;
}
