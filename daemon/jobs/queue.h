/* The queue of work on devices: one job at a time for each device, each in a worker. */
#pragma once

#include <sys/queue.h>

#include "daemon/jobs/worker.h"
#include "daemon/rpc/call.h"
#include "daemon/state/disk_thread.h"

struct job;

struct job_kind {
    const char *name; /* also the worker's command */

    /* Its turn has come. Leads to job_launch or job_finish, now or later. */
    void (*prepare)(struct job *job);

    /* Returns true if it has dealt with the event, which is otherwise passed on to the client. */
    bool (*on_event)(struct job *job, const char *name, json_t *event);

    /* The worker is gone. Leads to job_finish, now or later. */
    void (*on_end)(struct job *job, enum worker_end end, json_t *result, const struct fault *fault);
};

struct job {
    TAILQ_ENTRY(job) link;
    struct jobs *jobs;
    const struct job_kind *kind;
    struct call *call;
    int64_t id;
    double seconds; /* the worker's deadline */

    json_t *order;   /* the worker's input */
    json_t *summary; /* as `jobs` lists it */
    json_t *started; /* the worker's word on how it runs the kernel, once it has come */
    json_t *result;

    struct worker *worker;
    bool is_running, is_cancelled;
    bool is_in_reference; /* if the worker dies now, the parameters are not to blame */
};

struct jobs {
    struct disk_thread *disk;
    const struct launcher *launcher;
    TAILQ_HEAD(job_queue, job) queue; /* running ones too */
    json_t *ended;                    /* the last few summaries */
    int64_t last_id;
};

void jobs_init(struct jobs *jobs, struct disk_thread *disk, const struct launcher *launcher);
int jobs_cancel(struct jobs *jobs, int64_t id, struct fault *fault);
void jobs_cancel_all(struct jobs *jobs);
json_t *jobs_list(const struct jobs *jobs, bool with_ended);

/* Queues the job, which will answer `call`. */
int job_submit(struct jobs *jobs, struct call *call, const struct job_kind *kind, json_t *order,
               double seconds, struct fault *fault);

void job_launch(struct job *job);
void job_notify(struct job *job, const char *name, json_t *event);

/* Answers with `job->result`, or with `fault` if that is not NULL. Frees the job. */
void job_finish(struct job *job, const char *outcome, const struct fault *fault);

/* The columns that say what a job ran, and with what: "job", "time", "device", "driver", "kernel",
 * "precision", "runner", "backend", "version" and "asked_shape". The job must have started. */
json_t *job_record(const struct job *job);
