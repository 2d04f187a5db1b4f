/* The methods, and the dispatcher that checks a request before any of them sees it. */
#pragma once

#include "daemon/rpc/rpc.h"

/* Serves one complete frame. */
enum dispatched methods_dispatch(struct peer *peer, const char *frame, size_t size);

/* A method replies or defers and returns 0, or returns -1 and the dispatcher sends the fault. */
typedef int method_fn(struct rpc *rpc, struct fault *fault);

method_fn method_hello, method_kernels, method_space, method_devices, method_status;
method_fn method_lookup, method_served, method_withheld, method_plan, method_choose;
method_fn method_keep;
method_fn method_add_usage, method_usage;
method_fn method_reload;
method_fn method_verify, method_tune, method_tune_calls, method_jobs, method_watch, method_cancel,
    method_hold, method_release;
method_fn method_pin, method_unpin, method_ban, method_unban, method_revert;
method_fn method_history, method_runs, method_trials, method_export, method_prune;
method_fn method_cache, method_cache_get, method_cache_draft, method_cache_put, method_cache_clear,
    method_cache_share, method_cache_unshare;
method_fn method_autotune, method_autotuning, method_autotuned;
method_fn method_launch_winners, method_launch_evidence, method_tunings;
method_fn method_records, method_forget, method_promote, method_demote;

/* Whether a request that could be for any kernel is for a Triton one. A table's kernel of the same
 * name comes first. A name without "triton/" must have a record or a rule, unless
 * `takes_new_kernels` is set and it has the form MODULE.FUNCTION. */
bool autotune_request_is_meant(const struct rpc *rpc, bool takes_new_kernels);

method_fn method_autotune_lookup, method_autotune_history, method_autotune_runs;
method_fn method_autotune_pin, method_autotune_unpin, method_autotune_ban, method_autotune_unban;
