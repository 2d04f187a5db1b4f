#include "proto/blame.h"

#include <string.h>

enum {
    /* A race in a kernel does not spoil every run. */
    REPEATS_IF_WRONG = 3,

    /* Parameters count as endless only if they stay in one phase for at least this long, and for
     * this many times as long as the control needed. */
    LEAST_STUCK_SECONDS = 3,
    LEAST_STUCK_FACTOR = 4,
};

static const char SHORT_TIMEOUT[] = "the timeout is too short to tell slow from endless";
static const char NO_CONTROL[] =
    "the kernel has no other variant that could show whether the node is at fault";
static const char CONTROLS_FAIL[] = "other parameters fail too; the fault lies with the node, "
                                    "or with the kernel's source or reference";

bool blame_is_possible(enum verdict verdict)
{
    return verdict != VERDICT_PASSED && verdict != VERDICT_ERROR && verdict != VERDICT_UNSUPPORTED;
}

bool blame_needs_control(enum verdict verdict)
{
    return verdict != VERDICT_WRONG;
}

const char *blame_first_complaint(const char *log)
{
    const char *line = strstr(log, "error") ?: log;

    while (line > log && line[-1] != '\n')
        line--;
    return line;
}

static enum blame_step refuse(const struct blame *blame, const char *reason, struct fault *fault)
{
    return fault_set(fault, FAULT_SYSTEM, "no verdict, since %s: %.600s", reason,
                     blame->first.why.message);
}

static bool doubts_timeout(const struct blame *blame)
{
    return blame->timeout > 0 && blame->first.verdict == VERDICT_TIMEOUT;
}

static enum blame_step after_first(struct blame *blame, const struct finding *finding,
                                   struct fault *fault)
{
    blame->first = *finding;
    if (!blame_is_possible(finding->verdict))
        return BLAME_SETTLED;
    if (doubts_timeout(blame) && blame->timeout <= LEAST_STUCK_SECONDS)
        return refuse(blame, SHORT_TIMEOUT, fault);
    blame->control = blame_needs_control(finding->verdict);
    return BLAME_RUN;
}

static enum blame_step after_control(struct blame *blame, const struct finding *finding,
                                     struct fault *fault)
{
    if (finding->verdict == VERDICT_PASSED) {
        blame->control = 0;
        blame->control_seconds = finding->phase_seconds;
        return BLAME_RUN;
    }
    if (finding->verdict == VERDICT_TIMEOUT && doubts_timeout(blame))
        return refuse(blame, SHORT_TIMEOUT, fault);
    if (finding->verdict == VERDICT_TIMEOUT || blame->control == BLAME_MAX_CONTROLS)
        return refuse(blame, CONTROLS_FAIL, fault);
    blame->control++;
    return BLAME_RUN;
}

/* A stray write may crash one run and only spoil the next. */
static bool may_be_stray_write(enum verdict verdict)
{
    return verdict == VERDICT_WRONG || verdict == VERDICT_CRASHED;
}

static bool is_stuck(const struct blame *blame, const struct finding *finding)
{
    return strcmp(finding->phase, blame->first.phase) == 0 &&
           finding->phase_seconds >= LEAST_STUCK_SECONDS &&
           finding->phase_seconds >= LEAST_STUCK_FACTOR * blame->control_seconds;
}

static enum blame_step after_repeat(struct blame *blame, const struct finding *finding,
                                    struct fault *fault)
{
    const enum verdict first = blame->first.verdict, again = finding->verdict;

    if (first == again || (may_be_stray_write(first) && may_be_stray_write(again))) {
        if (doubts_timeout(blame) && !is_stuck(blame, finding))
            return refuse(blame, SHORT_TIMEOUT, fault);
        return BLAME_SETTLED;
    }
    if (first == VERDICT_WRONG && ++blame->repeats < REPEATS_IF_WRONG)
        return BLAME_RUN;
    return refuse(blame, "the failure did not repeat", fault);
}

enum blame_step blame_advance(struct blame *blame, const struct finding *finding,
                              struct fault *fault)
{
    if (blame->control && finding->why.code == FAULT_NOT_FOUND)
        return refuse(blame, blame->control > 1 ? CONTROLS_FAIL : NO_CONTROL, fault);
    if (finding->verdict == VERDICT_ERROR) {
        *fault = finding->why;
        return BLAME_NO_VERDICT;
    }
    if (blame->first.verdict == VERDICT_ERROR)
        return after_first(blame, finding, fault);
    if (blame->control)
        return after_control(blame, finding, fault);
    return after_repeat(blame, finding, fault);
}
