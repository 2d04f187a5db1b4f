#include "proto/worker_death.h"

#include <signal.h>
#include <string.h>

enum {
    EXIT_MISSING_LIBRARY = 127, /* the dynamic loader's */
};

enum verdict worker_death(const char *who, int exit_status, int signal, struct fault *fault)
{
    if (signal)
        fault_describe(fault, FAULT_SYSTEM, "%s died: %s", who, strsignal(signal));
    else
        fault_describe(fault, FAULT_SYSTEM, "%s exited with status %d", who, exit_status);

    /* No kernel raises these. They come from the out-of-memory killer, or an administrator. */
    if (signal == SIGKILL || signal == SIGTERM)
        return VERDICT_ERROR;
    if (!signal && exit_status == EXIT_MISSING_LIBRARY)
        return VERDICT_ERROR;
    return VERDICT_CRASHED;
}
