#include "kernels/trial/confirm.h"

#include "kernels/base/clock.h"

enum {
    /* A control is trusted for this many times as long as it took, to keep its cost low. */
    CONTROL_LIFETIME = 20,
};

static struct finding run_afresh(struct rig *rig, const struct trial_request *request,
                                 double patience)
{
    const double began = clock_seconds();
    struct trial_reply reply = { .verdict = VERDICT_ERROR };
    struct child child = { 0 };

    if (rig_send(rig, &child, request, &reply.fault) == 0)
        child_reply(&child, clock_seconds() + patience, &reply);
    child_stop(&child, 1);
    return (struct finding){ reply.verdict, reply.fault, .phase_seconds = clock_seconds() - began };
}

static struct finding run_control(struct rig *rig, struct trial_request request,
                                  const struct row_set *control, double patience)
{
    struct finding finding;

    request.is_control = true;
    request.sets[0] = *control;
    if (request.step == STEP_TIME)
        request.step = STEP_CHECK; /* a trial may be under way, and timing would disturb it */
    finding = run_afresh(rig, &request, patience);
    if (finding.verdict == VERDICT_PASSED)
        rig->control_expiry = clock_seconds() + CONTROL_LIFETIME * finding.phase_seconds;
    return finding;
}

static struct finding run_again(struct rig *rig, struct trial_request request,
                                const struct blame *blame, double patience)
{
    /* An endless variant must not hold the search up for as long again. */
    if (blame->first.verdict == VERDICT_TIMEOUT && rig->kind->learns_times)
        patience = 4 + 10 * blame->control_seconds;
    request.cases[0].best_ms = 0; /* so that a slow variant is not cut short */
    return run_afresh(rig, &request, patience);
}

int confirm_failure(struct rig *rig, const struct trial_request *request,
                    const struct trial_reply *reply, bool is_in_use, double patience,
                    struct fault *fault)
{
    struct finding finding = { .verdict = reply->verdict, .why = reply->fault };
    struct row_set controls[BLAME_MAX_CONTROLS] = { 0 };
    struct blame blame = { 0 };
    size_t control_count = 0;
    enum blame_step step;

    if (!is_in_use && clock_seconds() <= rig->control_expiry)
        return 0;
    if (blame_needs_control(reply->verdict))
        control_count = rig->kind->find_controls(rig->context, request->sets, controls);
    while ((step = blame_advance(&blame, &finding, fault)) == BLAME_RUN) {
        if ((size_t)blame.control > control_count)
            finding = (struct finding){ .why.code = FAULT_NOT_FOUND };
        else if (blame.control)
            finding = run_control(rig, *request, &controls[blame.control - 1], patience);
        else if (is_in_use)
            finding = run_again(rig, *request, &blame, patience);
        else
            break;
    }
    return step == BLAME_NO_VERDICT ? -1 : 0;
}
