/* The methods, and the dispatcher that checks a request before any of them sees it. */
#pragma once

#include "daemon/rpc/call.h"

enum dispatched {
    DISPATCHED_REPEAT, /* answered from the reply cache */
    DISPATCHED_ANEW,
    DISPATCHED_LATER, /* offer it again when the probe has ended */
};

/* Serves one complete frame. */
enum dispatched methods_dispatch(struct peer *peer, const char *frame, size_t size);

/* A method replies or defers and returns 0, or returns -1 and the dispatcher sends the fault. */
typedef int method_fn(struct call *call, struct fault *fault);

method_fn method_hello, method_kernels, method_space, method_devices, method_status; /* info.c */
method_fn method_lookup;                                                             /* lookup.c */
method_fn method_served;                                                             /* served.c */
method_fn method_reload;                                                             /* reload.c */
method_fn method_jobs, method_cancel;                                                /* queue.c */
method_fn method_verify;                                                             /* verify.c */
method_fn method_tune;                                                               /* tune.c */
method_fn method_pin, method_unpin, method_revert;                                   /* pin.c */
method_fn method_history, method_trials, method_export;                              /* history.c */
