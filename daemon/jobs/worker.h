/* A paramd-worker process: its order, its deadline, its events and its end. */
#pragma once

#include <jansson.h>
#include <uv.h>

#include "tables/base/fault.h"
#include "tables/values/verdict.h"

struct worker;

/* What it takes to start a worker. */
struct launcher {
    uv_loop_t *loop;
    char *path;
};

struct worker_outcome {
    json_t *result; /* NULL if there is none, and then the rest says why */
    struct fault fault;

    /* VERDICT_CRASHED or VERDICT_TIMEOUT if what it ran may be to blame. VERDICT_ERROR if it could
     * not start, reported an error, was stopped, or was killed from outside. */
    enum verdict verdict;
};

/* Both run from the loop, never from inside worker_start or worker_stop. */
struct worker_callbacks {
    /* Optional. It fails if the event makes no sense, which stops the worker. */
    int (*on_event)(void *context, const char *name, json_t *event, struct fault *fault);

    /* Runs once; then the worker and its children are gone. */
    void (*on_end)(void *context, const struct worker_outcome *outcome);
};

struct worker_launch {
    const char *command, *argument; /* the argument is optional */
    const json_t *order;            /* optional */
    int lock_fd;                    /* becomes its WORKER_LOCK_FD; or -1 */
    double seconds;
    const struct worker_callbacks *callbacks;
    void *context;
};

struct worker *worker_start(const struct launcher *launcher, const struct worker_launch *launch);

/* Makes a decoder's fault into one that blames the worker. Returns -1. */
int worker_garbled(const char *event, struct fault *fault);

/* Kills it and everything that it started. */
void worker_stop(struct worker *worker);
