/* What the child processes of a workload's search do. */
#pragma once

#include "kernels/run/library.h"
#include "kernels/search/speedup.h"
#include "kernels/trial/child.h"
#include "proto/worker_device.h"

enum {
    CALL_TASK_MAX_SETS = 8, /* the runner switches among this many at no cost */
    CALL_TASK_MAX_CALLS = 32,
};

enum call_task_kind {
    CALL_TASK_OWN_ROW,       /* the values that the library gives the first row's names */
    CALL_TASK_BUILD,         /* the first set, for the first call's routine */
    CALL_TASK_TIME,          /* the first set at each call, once, as a search needs it */
    CALL_TASK_RACE,          /* each set against the library's own choice, at the first call */
    CALL_TASK_CHECK_CALL,    /* the first set's results at the first call */
    CALL_TASK_CHECK_ROUTINE, /* the first set's results in many small calls of the same routine */
};

struct call_request {
    enum call_task_kind kind;
    bool forgets_builds; /* before anything else */

    struct row_set sets[CALL_TASK_MAX_SETS];
    size_t set_count;

    struct requested_call {
        struct routine_call call;
        double own_ms;            /* or 0 */
        double best_ms;           /* of the variants that this one must beat to matter, or 0 */
    } calls[CALL_TASK_MAX_CALLS]; /* the shortest first */
    size_t call_count;

    double batch_ms; /* a shorter call is repeated for this long */
    bool is_final;   /* a race goes on until it is decided, and not just for a few rounds */
};

struct call_reply {
    struct child_outcome outcome;
    double ms[CALL_TASK_MAX_CALLS]; /* from a race, only the library's own time */
    struct speedup speedups[CALL_TASK_MAX_SETS];
    struct values own_row;
    bool has_other_users; /* on the GPU, when this child opened it */
};

struct call_tasks {
    struct child_service service;
    const struct library *library;
    const struct worker_device *device;
    bool is_open; /* each child opens the device for itself */
};

void call_tasks_init(struct call_tasks *tasks, const struct library *library,
                     const struct worker_device *device);
