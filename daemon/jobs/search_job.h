/* What the jobs that search share: each is stored as a run, with its trials and winners. */
#pragma once

#include "daemon/jobs/kernel_job.h"

/* What differs between the searches. */
struct search_kind {
    /* On the disk thread. Sets the state's `order`. */
    int (*make_order)(struct disk_thread *disk, const struct job *job, struct fault *fault);

    /* Each decodes an event and stores it. The first must set the state's `started`. */
    int (*take_start)(struct job *job, json_t *event, struct fault *fault);
    int (*take_trial)(struct job *job, json_t *event, struct fault *fault);

    /* Sets the state's `result` and `outcome`. `event` lasts as long as the job. */
    int (*take_result)(struct job *job, json_t *event, struct fault *fault);

    /* On the disk thread, after a result. Sets the state's `winners` and `verdicts`, if any. */
    void (*make_winners)(const struct job *job, const struct catalog *catalog);

    /* `stored` has the winners with their entries' numbers, or is NULL. */
    void (*complete_reply)(const struct job *job, json_t *reply, const json_t *stored);
};

/* The first member of such a job's state. */
struct search_state {
    json_t *order;                /* the worker's, once the job's turn has come */
    const char *incumbent_origin; /* of the row that a lookup gets then, or NULL */
    map_key incumbent_key;        /* of that row's parameters, in a search at one shape */
    struct tune_started started;  /* zeroed until the worker has started */
    json_t *stored_start;         /* the same, as the database has it */
    struct disk_task *batch;      /* the latest task that saves trials, until it ends; or NULL */

    /* How it ended: with a result, or else with the fault. */
    const char *outcome;
    json_t *kept_result; /* what the decoded one borrows from */
    json_t *result, *verdicts, *winners;
    struct fault fault;
};

/* For the job's struct job_kind. */
void search_job_prepare(struct job *job);
int search_job_on_event(struct job *job, const char *name, json_t *event, struct fault *fault);
void search_job_on_end(struct job *job, const struct worker_outcome *outcome);
void search_job_clear_state(void *context);

struct run_subject search_job_subject(const struct job *job);

/* Both take an encoded event. The state's `started` must be set first. */
void search_job_save_start(struct job *job, json_t *started);
void search_job_save_trial(struct job *job, json_t *trial);

/* Takes a verdict from kernel_job_verdict. It is on the disk before any later trial. */
void search_job_save_verdict(struct job *job, json_t *verdict);

/* An entry for the state's `winners`, whose row is for any shape if `shape` is empty. Its "about"
 * has the job's own facts, and takes those in `measured`. */
json_t *search_job_winner(const struct job *job, const char *kernel, enum precision precision,
                          const struct values *shape, const struct values *params,
                          json_t *measured);
