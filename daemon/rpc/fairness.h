/* Shares the loop's time among users. Once a user has had a slice of it, that user's connections
 * queue up, and are served in order between everyone else's requests. */
#pragma once

#include <uv.h>

#include "daemon/rpc/user.h"

enum {
    FAIRNESS_SLICE_NS = 1000 * 1000,
};

/* A connection's place in its user's queue. */
struct turn {
    TAILQ_ENTRY(turn) link;
    struct user *user;
    bool is_queued;

    /* Works until that time on uv_hrtime. */
    void (*serve)(void *context, uint64_t until);
    void *context;
};

struct fairness {
    uv_idle_t idle;
    struct users *users;
};

void fairness_start(struct fairness *fairness, uv_loop_t *loop, struct users *users);

/* Serves the turn now, or queues it and returns false. */
bool fairness_offer(struct fairness *fairness, struct turn *turn);

/* Has the turn served from the loop, soon. */
void fairness_queue(struct fairness *fairness, struct turn *turn);
void fairness_forget(struct turn *turn);
