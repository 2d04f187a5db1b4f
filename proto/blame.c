#include "proto/blame.h"

#include <string.h>

enum {
    /* A race in a kernel does not spoil every run. */
    REPEATS_IF_WRONG = 3,
};

bool blame_is_possible(enum verdict verdict)
{
    return verdict != VERDICT_PASSED && verdict != VERDICT_ERROR && verdict != VERDICT_UNSUPPORTED;
}

bool blame_needs_control(enum verdict verdict)
{
    return verdict != VERDICT_WRONG;
}

int blame_count_repeats(enum verdict verdict)
{
    return verdict == VERDICT_WRONG ? REPEATS_IF_WRONG : 1;
}

/* A stray write may crash one run and only spoil the next. */
static bool may_be_stray_write(enum verdict verdict)
{
    return verdict == VERDICT_WRONG || verdict == VERDICT_CRASHED;
}

bool blame_is_repeat(enum verdict first, enum verdict again)
{
    return first == again || (may_be_stray_write(first) && may_be_stray_write(again));
}

const char *blame_first_complaint(const char *log)
{
    const char *line = strstr(log, "error") ?: log;

    while (line > log && line[-1] != '\n')
        line--;
    return line;
}

int blame_lacks_control(const char *failure, bool has_run_any, struct fault *fault)
{
    if (!has_run_any)
        return fault_set(fault, FAULT_SYSTEM,
                         "no verdict, since the kernel has no other variant that could show "
                         "whether the node is at fault: %.600s",
                         failure);
    return fault_set(fault, FAULT_SYSTEM,
                     "no verdict, since other parameters fail too; the fault lies with the node, "
                     "or with the kernel's source or reference: %.600s",
                     failure);
}

int blame_lacks_repeat(const char *failure, struct fault *fault)
{
    return fault_set(fault, FAULT_SYSTEM, "no verdict, since the failure did not repeat: %.600s",
                     failure);
}
