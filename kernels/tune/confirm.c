/* Makes sure that a failure in a search is the variant's own. A failed trial is not tried again by
 * later searches, and a failed incumbent is withheld and replaced without a race. */
#include "kernels/base/clock.h"
#include "kernels/trial/controls.h"
#include "kernels/tune/tuner.h"

enum {
    CONTROL_SECONDS = 120,
    /* A control is trusted for this many times as long as it took, to keep its cost low. */
    CONTROL_LIFETIME = 20,
};

static struct controls find_controls(const struct tuner *tuner, const struct values *suspect)
{
    struct controls controls = { tuner->job, *suspect, .must_fit = !tuner->job->library };
    const struct result *best = search_ranked(tuner->search, 0);
    struct values params;

    if (best) {
        tuner_values(tuner, &best->point, &params);
        controls_offer(&controls, &params);
    }
    controls_offer(&controls, &tuner->own_row);
    controls_complete(&controls);
    return controls;
}

/* Succeeds as soon as one control passes, and gives the time that it took. */
static int run_controls(struct tuner *tuner, const struct task_request *failed,
                        const struct child_outcome *outcome, double *seconds, struct fault *fault)
{
    const struct controls controls = find_controls(tuner, failed->params);
    struct task_request request = { .kind = failed->kind, .count = 1 };
    struct task_reply reply = { 0 };

    if (request.kind == TASK_TRIAL)
        request.kind = TASK_CHECK; /* a trial may be under way, and timing would disturb it */
    for (size_t i = 0; i < controls.count && reply.outcome.verdict != VERDICT_TIMEOUT; i++) {
        const double began = clock_seconds();

        request.params[0] = controls.items[i];
        if (child_run_control(&tuner->tasks.service, &request, CONTROL_SECONDS, &reply, fault) < 0)
            return -1;
        *seconds = clock_seconds() - began;
        if (reply.outcome.verdict == VERDICT_PASSED)
            return 0;
    }
    return blame_lacks_control(outcome->fault.message, controls.count > 0, fault);
}

static bool is_in_use(const struct tuner *tuner, const struct values *params)
{
    const map_key key = values_key(params);

    return key == values_key(&tuner->order->incumbent) || key == values_key(&tuner->own_row);
}

int confirm_failure(struct tuner *tuner, enum task_kind kind, const struct point *point,
                    const struct child_outcome *outcome, struct fault *fault)
{
    struct task_request request = { .kind = kind, .count = 1, .rival_ms = INFINITY };
    bool matters;
    double seconds = 0;

    tuner_values(tuner, point, request.params);
    matters = is_in_use(tuner, request.params);
    if (blame_needs_control(outcome->verdict) &&
        (matters || clock_seconds() > tuner->control_expiry)) {
        if (run_controls(tuner, &request, outcome, &seconds, fault) < 0)
            return -1;
        tuner->control_expiry = clock_seconds() + CONTROL_LIFETIME * seconds;
    }
    if (!matters)
        return 0;
    /* An endless variant must not hold the search up for as long again. */
    return child_repeat(&tuner->tasks.service, &request,
                        outcome->verdict == VERDICT_TIMEOUT ? 4 + 10 * seconds : CONTROL_SECONDS,
                        outcome, fault);
}
