/* A supervised process for risky work. The parent never loads a driver, so whatever a variant does
 * to the device or to the process, the job can go on in a fresh child.
 *
 * Messages are plain structs. The child is a fork, so a pointer in one is valid on both sides if
 * what it points to was there, as it is, when the child started. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "proto/worker_team.h"

enum {
    CHILD_MAX_MESSAGE_BYTES = 64 * 1024,
};

/* The first member of every reply. */
struct child_outcome {
    enum verdict verdict;
    struct fault fault; /* unless it passed */
    bool damaged;       /* the child cannot be trusted any more, and is replaced */
};

struct child_service {
    /* Runs in the child, on its own copy of `context`, which lasts from one request to the next.
     * The reply starts zeroed, but for the verdict VERDICT_PASSED. */
    void (*answer)(void *context, const void *request, void *reply);
    void *context;
    size_t request_size, reply_size;
};

/* A zeroed child is not running. */
struct child {
    const struct child_service *service;
    pid_t pid;
    int socket;
    double asked_at; /* on clock_seconds; 0 when no reply is owed */
};

/* Starts the child if need be. It must owe no reply, and `service` must outlive it. */
int child_ask(struct child *child, const struct child_service *service, const void *request,
              struct fault *fault);

/* Waits for the reply until `deadline`, on clock_seconds. There always is one: a child that is
 * late is killed and has VERDICT_TIMEOUT, and worker_death judges one that dies. On a full
 * disk, a failure to build or run is an error. */
void child_reply(struct child *child, double deadline, void *reply);

/* Waits until child_reply would not block for one of these, or until `deadline`. Passes over NULL
 * and those that owe no reply, and returns at once if that is all of them. */
void child_await_any(struct child *const *children, size_t count, double deadline);

/* Whether it owes a reply, and has sent it or died. */
bool child_is_ready(const struct child *child);

/* Kills them all before waiting for any, since a driver takes its time to let go. */
void child_stop(struct child *children, size_t count);

/* Asks a new child the request that had this outcome. Fails unless the failure repeats. */
int child_repeat(const struct child_service *service, const void *request, double patience,
                 const struct child_outcome *outcome, struct fault *fault);

/* Runs a control (see controls.h) in a new child, which compiles afresh and needs headroom to pass.
 * Fails if the reply is an error. */
int child_run_control(const struct child_service *service, const void *request, double patience,
                      void *reply, struct fault *fault);

/* Turns an outcome that did not pass into a fault. Returns -1. */
int child_outcome_to_fault(const struct child_outcome *outcome, struct fault *fault);

/* A member's child's outcome, on its way to the lead. The result borrows from it. */
struct team_outcome child_outcome_for_lead(const struct child_outcome *outcome, int64_t id);

/* And there. Fails if it passed without `figure_count` figures above zero. */
int child_outcome_from_member(struct child_outcome *outcome, const struct team_outcome *told,
                              size_t figure_count, struct fault *fault);
