/* A supervised process for risky work. The parent never loads a driver, so whatever a variant does
 * to the device or to the process, the job can go on in a fresh child.
 *
 * Messages are plain structs. The child is a fork, so a pointer in one is valid on both sides if
 * what it points to was there, as it is, when the child started. */
#pragma once

#include <sys/types.h>

#include "kernels/trial/trial.h"

/* Runs in the child, on its own copy of `context`, which lasts from one request to the next.
 * The reply starts zeroed, but for the verdict VERDICT_PASSED. */
typedef void child_answer(void *context, const struct trial_request *request,
                          struct trial_reply *reply);

/* A zeroed child is not running. */
struct child {
    pid_t pid;
    int socket;
    double asked_at; /* on clock_seconds; 0 when no reply is owed */
};

/* Starts the child if need be. It must owe no reply. */
int child_ask(struct child *child, child_answer *answer, void *context,
              const struct trial_request *request, struct fault *fault);

/* Waits for the reply until `deadline`, on clock_seconds. There always is one: a child that is
 * late is killed and has VERDICT_TIMEOUT, and worker_death judges one that dies. On a full
 * disk, a failure to build or run is an error. */
void child_reply(struct child *child, double deadline, struct trial_reply *reply);

/* Waits until child_reply would not block for one of these, or until `deadline`. Passes over NULL
 * and those that owe no reply, and returns at once if that is all of them. */
void child_await_any(struct child *const *children, size_t count, double deadline);

/* Whether it owes a reply, and has sent it or died. */
bool child_is_ready(const struct child *child);

/* Kills them all before waiting for any, since a driver takes its time to let go. */
void child_stop(struct child *children, size_t count);

/* Turns a reply that did not pass into a fault. Returns -1. */
int child_reply_to_fault(const struct trial_reply *reply, struct fault *fault);
