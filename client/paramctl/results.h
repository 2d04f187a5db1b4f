/* What the daemon reports of jobs, decoded. The structs borrow from the JSON, and from the arena
 * that the decoder is given. */
#pragma once

#include "proto/worker_workload.h"

/* What a job's reply has beside the worker's result. */
struct job_reply {
    int64_t job; /* 0 if the daemon could answer without one */
    const char *device;
    const char *kernel, *precision; /* NULL for a list of calls */
    struct values params;           /* that were checked, or that won */
    json_t *labels;
    int64_t entry;                /* the winner's, in the history; or 0 */
    const char *incumbent_origin; /* of the row that was served before, or NULL */
    const char *not_saved;        /* the reason, or NULL */
};
CODEC_DECLARE(job_reply);

struct verify_reply {
    struct job_reply job;
    struct verify_result result;
};
CODEC_DECLARE(verify_reply);

struct search_trial {
    const char *kernel; /* NULL in a search at one shape */
    struct tune_trial trial;
};
CODEC_DECLARE(search_trial);

/* A search as the method `runs` lists it, perhaps with its "trials" added. */
struct search_run {
    int64_t job, time;
    const char *device, *driver, *kernel, *precision;
    const char *outcome; /* NULL if it has not ended */
    int64_t withheld;    /* how many of its winners are now banned, or have failed a check */
    struct workload_started started; /* `calls` is 0 in a search at one shape */

    json_t *result; /* NULL if there is none; else it is decoded into one of these two */
    struct tune_result at_shape;
    struct workload_result for_calls;

    CODEC_LIST_OF(struct search_trial) trials;
    size_t failed;
    struct failed_trials {
        size_t count;
        const struct search_trial *first;
    } failures[VERDICT_COUNT];
};

/* False, with a note, if the stored search is damaged. */
bool search_run_read(struct search_run *run, json_t *json, struct arena *arena);

/* The trial's parameters, after its kernel if it names one. The text lasts as print.h says. */
const char *search_trial_show(const struct search_trial *listed);
