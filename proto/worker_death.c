#include "proto/worker_death.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>

enum {
    EXIT_MISSING_LIBRARY = 127, /* the dynamic loader's */
};

/* Any other comes from outside: from the out-of-memory killer, a limit or an administrator. */
static bool is_fault_signal(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGTRAP || signal == SIGABRT;
}

enum verdict worker_death(const char *who, int exit_status, int signal, struct fault *fault)
{
    if (signal)
        fault_describe(fault, FAULT_SYSTEM, "%s died: %s", who, strsignal(signal));
    else
        fault_describe(fault, FAULT_SYSTEM, "%s exited with status %d", who, exit_status);

    if (signal && !is_fault_signal(signal))
        return VERDICT_ERROR;
    if (!signal && exit_status == EXIT_MISSING_LIBRARY)
        return VERDICT_ERROR;
    return VERDICT_CRASHED;
}
