/* A process that does a search's risky work. The parent never loads a driver, so whatever a
 * candidate does to the device or to the process, the search can go on in a fresh child. */
#pragma once

#include <sys/types.h>

#include "kernels/run/device_job.h"

/* A zeroed child is not running. */
struct child {
    pid_t pid;
    int socket;
    double asked_at; /* 0 when no reply is owed */
};

/* Starts the child if need be, and takes the request; child_tasks.h lists them. */
int child_ask(struct child *child, const struct device_job *job, json_t *request,
              struct fault *fault);

/* Waits for the reply until `deadline`, on clock_seconds. There always is one: a child that dies
 * has the verdict "crashed", and one that is late is killed and has "timeout". */
json_t *child_reply(struct child *child, double deadline);

/* Kills them all before waiting for any, since a driver takes its time to let go. */
void child_stop(struct child *children, size_t count);

enum verdict reply_verdict(const json_t *reply);

/* Turns a reply that did not pass into a fault. Returns -1. */
int reply_to_fault(const json_t *reply, struct fault *fault);
