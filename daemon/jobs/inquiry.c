#include "daemon/jobs/inquiry.h"

#include <string.h>

enum {
    /* Parameters count as endless only if they stay in one phase for at least this long, and for
     * this many times as long as the control needed. */
    LEAST_STUCK_SECONDS = 3,
    LEAST_STUCK_FACTOR = 4,
};

static int refuse_short_timeout(const struct inquiry *inquiry, struct fault *fault)
{
    return fault_set(fault, FAULT_SYSTEM,
                     "no verdict, since the timeout is too short to tell slow from endless: %.600s",
                     inquiry->first.why.message);
}

static enum inquiry_step after_first(struct inquiry *inquiry, const struct finding *finding,
                                     double timeout, struct fault *fault)
{
    inquiry->first = *finding;
    if (!blame_is_possible(finding->verdict))
        return INQUIRY_SETTLED;
    if (finding->verdict == VERDICT_TIMEOUT && timeout <= LEAST_STUCK_SECONDS)
        return refuse_short_timeout(inquiry, fault);
    inquiry->control = blame_needs_control(finding->verdict);
    return INQUIRY_RUN;
}

static enum inquiry_step after_control(struct inquiry *inquiry, const struct finding *finding,
                                       struct fault *fault)
{
    if (finding->verdict == VERDICT_PASSED) {
        inquiry->control = 0;
        inquiry->control_seconds = finding->phase_seconds;
        return INQUIRY_RUN;
    }
    if (finding->verdict == VERDICT_TIMEOUT && inquiry->first.verdict == VERDICT_TIMEOUT)
        return refuse_short_timeout(inquiry, fault);
    if (finding->verdict == VERDICT_TIMEOUT || inquiry->control == BLAME_MAX_CONTROLS)
        return blame_lacks_control(inquiry->first.why.message, true, fault);
    inquiry->control++;
    return INQUIRY_RUN;
}

static bool is_stuck(const struct inquiry *inquiry, const struct finding *finding)
{
    return strcmp(finding->phase, inquiry->first.phase) == 0 &&
           finding->phase_seconds >= LEAST_STUCK_SECONDS &&
           finding->phase_seconds >= LEAST_STUCK_FACTOR * inquiry->control_seconds;
}

static enum inquiry_step after_repeat(struct inquiry *inquiry, const struct finding *finding,
                                      struct fault *fault)
{
    const enum verdict first = inquiry->first.verdict;

    if (blame_is_repeat(first, finding->verdict)) {
        if (first == VERDICT_TIMEOUT && !is_stuck(inquiry, finding))
            return refuse_short_timeout(inquiry, fault);
        return INQUIRY_SETTLED;
    }
    if (++inquiry->repeats < blame_count_repeats(first))
        return INQUIRY_RUN;
    return blame_lacks_repeat(inquiry->first.why.message, fault);
}

enum inquiry_step inquiry_advance(struct inquiry *inquiry, const struct finding *finding,
                                  double timeout, struct fault *fault)
{
    if (inquiry->control && finding->why.code == FAULT_NOT_FOUND)
        return blame_lacks_control(inquiry->first.why.message, inquiry->control > 1, fault);
    if (finding->verdict == VERDICT_ERROR) {
        *fault = finding->why;
        return INQUIRY_NO_VERDICT;
    }
    if (inquiry->first.verdict == VERDICT_ERROR)
        return after_first(inquiry, finding, timeout, fault);
    if (inquiry->control)
        return after_control(inquiry, finding, fault);
    return after_repeat(inquiry, finding, fault);
}
