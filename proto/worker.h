/* What passes between the daemon and paramd-worker.
 *
 * The daemon runs `paramd-worker COMMAND` with an order, one JSON object, on standard input. The
 * worker answers on standard output with events: one object a line, which holds a message's fields
 * and the event's name as "event". The last one is a result or an error.
 *
 * This file has the events that every command may send. worker_device.h has the probe's messages,
 * worker_kernel.h those of verify and tune, worker_workload.h those of tune-calls, and
 * worker_team.h those of a search on many devices. */
#pragma once

#include <signal.h>

#include "proto/codec_types.h"

#define WORKER_EVENT_STARTED "started"   /* the command's own message of how it runs */
#define WORKER_EVENT_PROGRESS "progress" /* worker_message: the phase that it is in */
#define WORKER_EVENT_NOTE "note"         /* worker_message: something that the user should know */
#define WORKER_EVENT_WAITING "waiting"   /* worker_waiting */
#define WORKER_EVENT_RESULT "result"     /* the command's own message */
#define WORKER_EVENT_ERROR "error"       /* worker_error */

enum {
    WORKER_MAX_EVENT_BYTES = 32 * 1024 * 1024,

    WORKER_PHASE_BYTES = 64,

    /* Workers that share a device inherit one file here, and take turns by locking it. */
    WORKER_LOCK_FD = 3,

    /* A worker that dies of this has left its device to another process. An event could not be sent
     * in the middle of whatever the worker was doing. */
    WORKER_GIVE_WAY_SIGNAL = SIGUSR2,
};

struct worker_message {
    const char *message;
};
CODEC_DECLARE(worker_message);

/* While a worker waits for its turn on a shared device, its deadline stands still. */
struct worker_waiting {
    bool waiting;
};
CODEC_DECLARE(worker_waiting);

/* A failure that says nothing about any parameters. */
struct worker_error {
    enum fault_code code;
    const char *message;
};
CODEC_DECLARE(worker_error);
