/* One piece of work on a device, as each kind of job sees it. A kind is a struct job_kind, a state
 * of its own, and a command of the worker's. queue.h starts jobs. */
#pragma once

#include <sys/queue.h>

#include "daemon/jobs/ended.h"
#include "daemon/jobs/watchers.h"
#include "daemon/jobs/worker.h"
#include "daemon/state/disk_thread.h"
#include "proto/worker_device.h"

struct job;

struct job_kind {
    const char *name;    /* as `jobs` shows it */
    const char *command; /* the worker's */
    const struct codec *order_codec;
    const char
        *bulky_field; /* of the order, whose JSON is not needed once it is decoded; or NULL */
    size_t state_size;
    const struct search_kind *search; /* or NULL; see search_job.h */

    /* The job's turn has come. Leads to job_launch or job_fail, at once or after a disk task. */
    void (*prepare)(struct job *job);

    /* Gets each event before the last. Watchers then get "started", "progress" and "note" as they
     * came, and any other only through job_notify. A failure stops the worker. `event` is only
     * lent, except that "started" lasts as long as the job. */
    int (*on_event)(struct job *job, const char *name, json_t *event, struct fault *fault);

    /* The worker is gone. Leads to job_finish, job_fail or job_launch_again, at once or after a
     * disk task. */
    void (*on_end)(struct job *job, const struct worker_outcome *outcome);

    /* The state starts zeroed, and its own memory is the job's. */
    void (*clear_state)(void *state);
};

struct job {
    /* These never change, so disk tasks may read them too. */
    const struct job_kind *kind;
    void *order; /* a copy of the one that was submitted */
    void *state;
    int64_t id;
    uid_t owner;
    struct worker_device device;
    const char *kernel; /* or whatever else `jobs` shows in that column */
    enum precision precision;
    int64_t priority;
    int64_t seed;                  /* of its search */
    double seconds, budget, bytes; /* as in struct job_request */
    bool is_concurrent, is_idle, is_private;

    struct arena arena; /* for the loop, as long as the job lasts */
    int64_t trials;     /* for `jobs` to show; the kind counts them */
    bool has_started;   /* its latest worker has sent "started" */

    /* The rest is set by job.c and the queue. */
    TAILQ_ENTRY(job) link;
    struct jobs *jobs;
    struct disk_thread *disk;
    const struct launcher *launcher;
    /* Frees the job. `ended` has its result or its fault. */
    void (*on_ended)(struct job *job, const char *outcome, struct ended_job *ended);
    json_t *device_json, *order_json, *started;
    time_t submitted, began; /* `began` is 0 while it waits */
    struct watchers watchers;
    struct watchers outsiders; /* those who may not see a private job's calls */
    struct worker *worker;
    int lock_fd; /* what the concurrent jobs on its device share, or -1 */
    bool is_detached, is_cancelled, is_relaunched;
};

/* Starts the worker, unless the job has been cancelled. Takes `order`. */
void job_launch(struct job *job, json_t *order);

/* The same from on_end, for a further worker. Its "started" event is dropped. */
void job_launch_again(struct job *job, json_t *order, double seconds);

/* Sends a progress event to the watchers. `fields` may be NULL. */
void job_notify(struct job *job, const char *name, json_t *fields);

/* Has the disk thread do `work`, with the job as the task's context. Takes `input`; it and `done`
 * may be NULL. Tasks end in order, and the job must not end before its last one. */
struct disk_task *job_submit_task(struct job *job, disk_work *work, json_t *input,
                                  void (*done)(struct disk_task *task));

/* Each answers the watchers and frees the job. job_finish takes `result`, and adds "job" to it. */
void job_finish(struct job *job, const char *outcome, json_t *result);
void job_fail(struct job *job, const struct fault *fault);

/* The outcome of a job that ends in this fault: "cancelled" or "failed". */
const char *job_fault_outcome(const struct fault *fault);
