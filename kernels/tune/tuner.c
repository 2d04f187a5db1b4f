#include "kernels/tune/tuner.h"

#include "kernels/clock.h"
#include "kernels/event.h"
#include "kernels/run/speed_limit.h"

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

void tuner_announce(struct tuner *tuner, const struct point *point,
                    const struct child_outcome *outcome, double ms)
{
    struct tune_trial trial = {
        .verdict = outcome->verdict,
        .seconds = clock_seconds() - tuner->began,
    };

    tuner_values(tuner, point, &trial.params);
    if (outcome->verdict == VERDICT_PASSED) {
        trial.ms = ms;
        trial.rate = device_job_work(tuner->job) / ms;
        trial.implausible = ms < speed_limit_ms(tuner->job);
    } else {
        trial.detail = outcome->fault.message;
        if (!tuner->first_failure.message[0])
            tuner->first_failure = outcome->fault;
    }
    event_send(WORKER_EVENT_TRIAL, tune_trial_encode(&trial));
    tuner->tried++;
}
