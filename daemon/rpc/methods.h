/* The methods, and the dispatcher that checks a request before any of them sees it. */
#pragma once

#include "daemon/rpc/rpc.h"

/* Serves one complete frame. */
enum dispatched methods_dispatch(struct peer *peer, const char *frame, size_t size);

/* A method replies or defers and returns 0, or returns -1 and the dispatcher sends the fault. */
typedef int method_fn(struct rpc *rpc, struct fault *fault);

method_fn method_hello, method_kernels, method_space, method_devices, method_status;
method_fn method_lookup, method_served, method_withheld, method_plan, method_choose;
method_fn method_add_usage, method_usage;
method_fn method_reload;
method_fn method_verify, method_tune, method_tune_calls, method_jobs, method_watch, method_cancel,
    method_hold, method_release;
method_fn method_pin, method_unpin, method_revert;
method_fn method_history, method_runs, method_trials, method_export, method_prune;
method_fn method_autotune, method_autotuning, method_autotuned;
method_fn method_records, method_forget, method_promote, method_demote;
method_fn method_ban, method_unban;

/* What `lookup`, `pin` and `unpin` are for a Triton kernel. */
method_fn method_autotune_lookup, method_autotune_pin, method_autotune_unpin;
