/* Times several lanes in turns, in a child. speedup.h has the statistics. */
#pragma once

#include "kernels/trial/trial.h"

enum {
    RACE_MOST_ROUNDS = 101,
};

struct race_rules {
    size_t fewest_rounds, most_rounds;
    double seconds; /* after this, it goes on only to reach the fewest rounds */
    bool rotates;   /* each round starts with another lane, so that none always follows the same */
    bool drops_decided; /* a lane stops once it has clearly won or lost against the first */
};

typedef int race_lane(void *context, size_t lane, double *ms);

/* Gives the reply each lane's median time and its speedup over the first. */
int race_run(const struct race_rules *rules, size_t lane_count, race_lane *run, void *context,
             struct trial_reply *reply);

/* How often to repeat a call that takes `ms`, to fill a batch of `batch_ms`. */
size_t race_count_repeats(double batch_ms, double ms);
