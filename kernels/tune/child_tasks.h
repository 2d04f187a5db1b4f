/* What the child processes of a kernel's search do. */
#pragma once

#include "kernels/run/bench.h"
#include "kernels/search/speedup.h"
#include "kernels/trial/child.h"

enum {
    RACE_MAX_RUNNERS = 8,
};

enum task_kind {
    TASK_SURVEY, /* looks at the device; takes no parameters */
    TASK_BUILD,
    TASK_CHECK,        /* at the job's shape */
    TASK_TRIAL,        /* checks there, and times */
    TASK_VERIFY,       /* checks every output, at the test shapes and at the job's */
    TASK_RACE,         /* times several variants in turns */
    TASK_RACE_LIBRARY, /* times a call with the variant and with the library's own choice */
};

struct task_request {
    enum task_kind kind;
    struct values params[RACE_MAX_RUNNERS]; /* with the description's own names */
    size_t count;
    double rival_ms; /* a trial ends early if it is clearly slower than this */
    double seconds;  /* how long a race may go on */
};

struct task_reply {
    struct child_outcome outcome;
    double ms[RACE_MAX_RUNNERS];
    struct speedup speedup;   /* of a race's last variant over its first */
    struct routine_call call; /* of a race against the library, which is the first there */

    struct vacuous_output vacuous; /* of a race */
    bool is_partial;               /* of a TASK_VERIFY; see struct accuracy */

    /* A survey's findings. */
    bool has_other_users;
    bool has_own_row;      /* the library chooses a row by itself */
    struct values own_row; /* empty if the description rules that row out */
};

struct child_tasks {
    struct child_service service;
    const struct device_job *job;
    struct bench bench; /* each child opens its own */
};

void child_tasks_init(struct child_tasks *tasks, const struct device_job *job);

/* Takes the log out of the failure. For any service whose work ends in one. */
void child_outcome_from_failure(struct child_outcome *outcome, struct failure *failure);
