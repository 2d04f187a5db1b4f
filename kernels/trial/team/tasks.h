/* The lead's link to its members' tasks: one srun, or a process for each device of this node. */
#pragma once

#include <sys/types.h>

#include "proto/buffer.h"
#include "proto/worker_team.h"

#define TASKS_ALL SIZE_MAX

struct tasks {
    struct task_process {
        pid_t pid;
        int input;
        struct buffer unsent;
    } * processes;
    size_t count;
    bool is_slurm;

    int output; /* of them all */
    struct buffer unread;
};

/* Starts what TEAM_VARIABLE asks for. Stop the tasks even if this fails. */
int tasks_start(struct tasks *tasks, const struct team_order *order, struct fault *fault);

/* Never waits. Takes `message`. */
void tasks_send(struct tasks *tasks, size_t rank, json_t *message);

/* Waits up to `seconds` for lines, and visits them. False once all the tasks have ended. */
bool tasks_receive(struct tasks *tasks, double seconds, void (*visit)(void *context, char *line),
                   void *context);

/* Waits until they have left their devices. After each `seconds`, they are told more firmly. */
void tasks_stop(struct tasks *tasks, double seconds);
