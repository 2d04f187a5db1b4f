/* The state of one job that tunes calls, shared by its phases. See docs/reference/tuning.md. */
#pragma once

#include "kernels/run/library.h"
#include "kernels/trial/rig.h"
#include "proto/worker_workload.h"
#include "tables/base/random.h"

enum {
    GROUP_MOST_STEERING = TRIAL_MAX_CASES, /* the calls at which every variant is timed */
    GROUP_MOST_JUDGING = 128,              /* those at which the leaders are compared */
    GROUP_MOST_FINALISTS = TRIAL_MAX_SETS,
};

struct workload_call {
    struct routine_call call;
    int64_t count; /* 0 for a race at odd sizes */
    double ms;     /* with the library's own rows; 0 if it has not been timed */
    double share;  /* from the order */
    double weight; /* its share of the job's attention */
    double rank;   /* its group is sorted by this */
};

/* A set of rows that has run. */
struct candidate {
    struct row_set rows; /* the first is for the kernel that does the routine's work */
    double *gains;    /* at its group's first calls, as many as the last phase took; 0 if unknown */
    bool has_helpers; /* it came from the search of the helper kernels */
    bool is_rival;    /* calls get it now, so its losses must be stored too */
    bool has_failed;
    struct routine_call wrong_call; /* zeroed unless it failed by its results */
};

struct candidate_list {
    struct candidate **items;
    size_t count;
};

/* The calls of one routine and precision, which run one compiled program. */
struct call_group {
    struct call_kind kind;       /* its first call's */
    struct workload_call *calls; /* in an order in which the first few are a fair sample */
    size_t count;
    double weight; /* of them all */

    struct row_set own; /* the library's rows for the kernels that have a description */
    struct candidate_list candidates, finalists;

    /* Of the final's races that were won. The final also leaves only the calls that it raced, each
     * followed by its race at odd sizes. */
    double noise_sum;
    size_t win_count;
};

struct workload {
    const struct workload_order *order;
    const struct library *library;
    char *version; /* of the library */
    bool on_cpu;
    struct description **descriptions; /* as many as the order has */

    struct call_group *groups; /* the costliest first */
    size_t group_count;

    struct rig rig;
    double began;
    struct random random;
    int64_t trials, resumed;
    struct arena arena;
};

/* For a workload that has its order and is otherwise zeroed. Close it even if this fails. */
int workload_open(struct workload *workload, struct fault *fault);
void workload_close(struct workload *workload);

/* The phases, in order. Each `end` is on clock_seconds. */
int survey_run(struct workload *workload, double end, struct fault *fault);
int explore_run(struct workload *workload, double end, struct fault *fault);
int shortlist_run(struct workload *workload, double end, struct fault *fault);
int final_run(struct workload *workload, double end, struct fault *fault);

/* How long the last two are likely to take. */
double shortlist_guess_seconds(const struct workload *workload);
double final_guess_seconds(const struct workload *workload);

/* In steps.c: the rig's `perform`. */
int workload_perform(void *context, const struct trial_request *request, struct trial_reply *reply,
                     struct failure *failure);

/* In timer.c. */
extern const struct rig_kind workload_rig_kind;

/* NULL if the order has none for this kernel. */
const struct description *workload_description(const struct workload *workload, const char *kernel);

struct conditions workload_conditions(const struct workload *workload, enum precision precision);

/* Whether the rows keep their kernels' rules and the device's limits, in calls of this kind. */
bool workload_allows(const struct workload *workload, const struct row_set *rows,
                     const struct call_kind *kind);

/* How many of the group's first calls steer its search. */
size_t group_count_steering(const struct call_group *group);

/* The weights of a group's first `count` calls as a sample of all. They add up to 1. */
void group_sample_weights(const struct call_group *group, size_t count, double *weights);

/* Picks up to `most` of the candidates that between them gain most at the first `call_count` calls,
 * the most useful first, and appends them to `chosen`. */
void group_cover(const struct call_group *group, const struct candidate_list *candidates,
                 size_t call_count, size_t most, struct candidate_list *chosen);

/* After the final's race at a call: the place of the finalist that gains most there, or -1. */
int group_find_winner(const struct call_group *group, size_t at);

/* The group owns it. Its gains start unknown, with room for the steering calls. */
struct candidate *group_add_candidate(struct call_group *group, const struct row_set *rows);
void group_free(struct call_group *group);

/* Makes finalists of the rows that the group's calls get by earlier evidence. */
void group_add_rivals(const struct workload *workload, struct call_group *group);

/* Does nothing if the list has a candidate with the same rows. */
void candidate_list_add(struct candidate_list *list, struct candidate *candidate);
void candidate_clear_gains(struct candidate *candidate, size_t call_count);

/* Tells the daemon of a trial. `gains` is for the steering calls, or NULL unless it passed. */
void workload_announce(struct workload *workload, const struct call_group *group,
                       const struct row_set *rows, const struct trial_reply *reply,
                       const double *gains);
