/* What a search gives the trial layer, and what it gets back. */
#pragma once

#include "kernels/run/bench.h"
#include "kernels/search/search.h"
#include "kernels/search/speedup.h"
#include "tables/calls/routine_call.h"

enum {
    TRIAL_MAX_SETS = 8, /* a library's runner switches among this many at no cost */
    TRIAL_MAX_CASES = 32,
};

/* What rows are timed at: a library's call, or else the job's one shape. */
struct trial_case {
    struct routine_call call; /* zeroed for the job's shape */
    double own_ms;            /* with the library's own rows, or 0 */
    double best_ms;           /* what the rows must beat to matter, or 0 */
    size_t place;             /* for the search's own use */
};

struct trial {
    struct row_set rows;
    map_key build_key; /* the same for trials that share a compiled program */
    struct trial_case cases[TRIAL_MAX_CASES]; /* the shortest first */
    size_t case_count;

    /* For the source's own use. */
    struct point point;
    void *owner;
    int64_t id;

    /* Filled in as it runs. The second is the longer of the warming and the timing. */
    double build_seconds, run_seconds;
};

/* Each is about the first set of rows, but for a race. */
enum trial_step {
    STEP_SURVEY, /* finds the row that the library chooses by itself */
    STEP_BUILD,
    STEP_WARM,   /* only on a CPU, whose drivers do most of their compiling at the first launch */
    STEP_TIME,   /* at each case */
    STEP_CHECK,  /* the results at the first case */
    STEP_VERIFY, /* the results at many other sizes too */
    STEP_RACE,   /* the sets against each other, at the job's shape */
    STEP_RACE_LIBRARY, /* the sets against the library's own choice, in a call */
};

/* What a child process is asked to do. Names in it must be older than the child; see child.h. */
struct trial_request {
    enum trial_step step;
    bool forgets_builds; /* a library does so before anything else */
    bool is_control;     /* it compiles afresh, and needs headroom to pass; see controls.h */

    struct row_set sets[TRIAL_MAX_SETS];
    size_t set_count;
    struct trial_case cases[TRIAL_MAX_CASES];
    size_t case_count;

    double batch_ms; /* a shorter call is repeated for this long */
    double seconds;  /* how long a race at one shape goes on */
    bool is_final;   /* a race in a call goes on until it is decided */
};

struct trial_reply {
    enum verdict verdict;
    struct fault fault; /* unless it passed */
    bool damaged;       /* the child cannot be trusted any more, and is replaced */

    double ms[TRIAL_MAX_CASES];                  /* for each case, or for each lane of a race */
    struct speedup speedups[1 + TRIAL_MAX_SETS]; /* of each lane over the first */
    struct routine_call call;                    /* of a race, if the child chose it */
    struct vacuous_output vacuous;               /* of a STEP_RACE */
    bool is_partial;                             /* of a STEP_VERIFY; see struct accuracy */

    /* A survey's findings. */
    bool has_other_users;  /* on the GPU, when this child opened it */
    bool has_own_row;      /* the library chooses a row by itself */
    struct values own_row; /* empty if the description rules that row out */
};

/* Where trials come from, and where their results go. Results come late and in any order, and a
 * trial may get none. */
struct trial_source {
    void *context;

    /* Fills in a zeroed trial. False once there are no more. */
    bool (*next)(void *context, struct trial *trial);

    /* Sets each case's `best_ms` as late as possible, since other trials end meanwhile. Optional in
     * the pipeline. */
    void (*set_best)(void *context, struct trial *trial);

    /* Without it the trials are only built, to fill the driver's cache. */
    void (*conclude)(void *context, const struct trial *trial, const struct trial_reply *reply);
};
