/* What the jobs that search share: each is stored as a run, with its trials and winners. */
#pragma once

#include "daemon/jobs/kernel_job.h"

/* The first member of such a job's state. */
struct search_state {
    /* Each decodes an event and stores it. The first must set `started`. */
    int (*take_start)(struct job *job, json_t *event, struct fault *fault);
    int (*take_trial)(struct job *job, json_t *event, struct fault *fault);

    json_t *order;               /* the worker's, once the job's turn has come */
    struct tune_started started; /* zeroed until the worker has started */
    json_t *stored_start;        /* the same, as the database has it */
    struct disk_task *batch;     /* the latest task that saves trials, until it ends; or NULL */

    /* How it ended: with a result, or else with the fault. */
    const char *outcome;
    json_t *result, *verdicts, *winners;
    struct fault fault;
};

/* For a job's `prepare`: runs `make_order` on the disk thread, and then launches the worker. */
void search_job_prepare(struct job *job, disk_work *make_order);

/* For `make_order`. A search that could not be stored would be wasted, so that is found out first.
 */
int search_job_check_storage(struct disk_thread *disk, struct fault *fault);

/* For a job's `on_event`. */
int search_job_on_event(struct job *job, const char *name, json_t *event, struct fault *fault);

/* Trials and a result make no sense before "started". */
int search_job_check_started(const struct job *job, struct fault *fault);

struct run_subject search_job_subject(const struct job *job);

/* Both take an encoded record. The state's `started` must be set first. */
void search_job_save_start(struct job *job, json_t *started);
void search_job_save_trial(struct job *job, json_t *trial);

/* Takes a record from kernel_job_verdict. It is on the disk before any later trial. */
void search_job_save_verdict(struct job *job, json_t *verdict);

/* An entry for the state's `winners`, whose row is for any shape if `shape` is empty. Its "about"
 * has the job's own facts, and takes those in `measured`. */
json_t *search_job_winner(const struct job *job, const char *kernel, enum precision precision,
                          const struct values *shape, const struct values *params,
                          json_t *measured);

/* Stores how it ended, in one transaction. */
disk_work search_job_save_end;

void search_state_clear(struct search_state *state);
