#include "client/clblast/signals.h"

#include <signal.h>

static _Thread_local unsigned depth;
static _Thread_local sigset_t programs_mask;

void signals_hold(void)
{
    sigset_t all;

    if (depth == 0) {
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &programs_mask);
    }
    depth++;
}

void signals_release(void)
{
    if (--depth == 0)
        pthread_sigmask(SIG_SETMASK, &programs_mask, NULL);
}
