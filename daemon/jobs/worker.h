/* A paramd-worker process: its deadline, its events, and the one place that reads its death. */
#pragma once

#include <jansson.h>
#include <uv.h>

#include "tables/base/fault.h"

struct worker;

/* What it takes to start a worker. */
struct launcher {
    uv_loop_t *loop;
    char *path;
};

enum worker_end {
    WORKER_ANSWERED, /* with a result */
    WORKER_FAILED,   /* it could not start, reported an error, or was killed from outside */
    WORKER_CRASHED,
    WORKER_TIMED_OUT,
    WORKER_STOPPED,
};

/* Both run from the loop, never from inside worker_start or worker_stop. */
struct worker_callbacks {
    void (*on_event)(void *context, const char *name, json_t *event); /* optional */

    /* Runs once; then the worker is gone. `fault` says why there is no `result`. */
    void (*on_end)(void *context, enum worker_end end, json_t *result, const struct fault *fault);
};

struct worker_order {
    const char *command, *argument; /* the argument is optional */
    const json_t *input;            /* optional */
    double seconds;
    const struct worker_callbacks *callbacks;
    void *context;
};

struct worker *worker_start(const struct launcher *launcher, const struct worker_order *order);

/* Kills it and everything that it started. */
void worker_stop(struct worker *worker);
