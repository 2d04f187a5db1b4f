/* The messages of `paramd-worker tune-calls`, which finds rows for a list of a library's calls.
 * Clients see the events and the result with these very fields. */
#pragma once

#include "proto/worker_kernel.h"
#include "tables/calls/routine_call.h"

enum {
    WORKLOAD_MAX_CALLS = 2048,
};

struct counted_call {
    struct routine_call call;
    int64_t count;
};

/* The costliest first, by routine_call_guess_ms. */
void counted_calls_sort(struct counted_call *calls, size_t count);

/* What the daemon knows of some rows. */
enum known_role {
    KNOWN_START,   /* worth trying early */
    KNOWN_FAILED,  /* on this device; or revoked, perhaps by only some of its values */
    KNOWN_CARRIED, /* calls of `routine` get these rows now, by earlier evidence */
    KNOWN_ROLE_COUNT,
};

struct known_rows {
    enum known_role role;
    enum precision precision;
    const struct routine *routine; /* or NULL */
    struct row_set rows;
};

struct workload_order {
    struct worker_device device;
    double budget;
    int64_t seed;
    CODEC_LIST_OF(struct counted_call) calls;
    CODEC_LIST_OF(double) shares; /* each call's share of attention, whatever it costs; or none */
    CODEC_LIST_OF(struct loaded_description) descriptions; /* of the kernels that the calls read */
    CODEC_LIST_OF(struct known_rows) known;

    /* If the job was asked for by a kernel's name. Unless that is the routine's first kernel, no
     * other is searched. */
    const char *kernel;

    /* The trials of searches that were cut short, or NULL. Each is a workload_trial as JSON text,
     * which takes a tenth of the memory. */
    json_t *trials;

    bool is_idle; /* it may run only while nothing else uses the device */
};
CODEC_DECLARE(workload_order);

struct call_gain {
    struct routine_call call;
    double gain;
};

/* Its shape is empty, and the rates of its trials are gains. */
struct workload_started {
    struct tune_started search;
    int64_t calls;
};
CODEC_DECLARE(workload_started);

/* Its time and rate are geometric means over the calls that steer the search. */
struct workload_trial {
    const char *kernel;
    enum precision precision;
    struct tune_trial trial;
    struct row_set with;
    const struct routine *routine;
    CODEC_LIST_OF(struct call_gain) gains; /* at those of the calls that it could serve */
};
CODEC_DECLARE(workload_trial);

/* A set of rows that was raced at every call of one routine and precision. */
struct finalist {
    const char *kernel;
    enum precision precision;
    struct values params;
    struct row_set with;
};

struct raced_call {
    struct routine_call call;
    int64_t count; /* 0 for a race at odd sizes */
    double ms;     /* with the library's own rows */

    CODEC_LIST_OF(double) gains; /* of each finalist; 0 if it did not run here */
    int64_t row;                 /* the finalist that gains most, counted from 1; 0 if none gains */
    double gain;                 /* that one's, or 1 */
};

struct workload_result {
    bool improved;
    const char *inconclusive; /* why there was nothing to compare with the library, or NULL */
    double speedup, worst;    /* the geometric mean and the least of the calls' gains */
    double noise;             /* the mean margin of the races that were won */
    int64_t trials, resumed, unmeasured;
    struct team_shares workers;
    CODEC_LIST_OF(struct finalist) rows; /* for each routine and precision, most useful first */
    CODEC_LIST_OF(struct raced_call) calls;
    CODEC_LIST_OF(struct finalist) wrong; /* single rows that calls got, and must get no more */
    CODEC_LIST_OF(struct failed_call) failed_calls; /* one for each of those; not for clients */
};
CODEC_DECLARE(workload_result);
