/* A member's side of a search on many devices. See proto/worker_team.h. */
#pragma once

#include "proto/worker_team.h"

struct member {
    struct team_order order; /* its device is the member's own */
    struct arena arena;
    json_t *kept; /* what the order borrows from */
};

/* Starts the task's relay, takes the order and finds a device. `argument` is "RANK/COUNT", or NULL
 * under Slurm. False if there is nothing to do, and the lead then knows why. */
bool member_join(struct member *member, const char *argument);
void member_free(struct member *member);

/* Waits for a candidate, which borrows from the result. NULL if there are no more. */
json_t *member_take(struct team_candidate *candidate);
void member_report(const struct team_outcome *outcome);
