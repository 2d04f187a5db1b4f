/* The jobs that wait for a device or run on one. A job owns itself: it ends by its own kind's
 * doing or by being cancelled, and its watchers come and go. */
#pragma once

#include "daemon/jobs/ended.h"
#include "daemon/jobs/job.h"
#include "daemon/jobs/sharing.h"

struct jobs {
    struct disk_thread *disk;
    const struct launcher *launcher;
    struct host host;
    struct job_queue queue; /* the running ones too */
    struct ended_jobs ended;
    json_t *holds; /* by name. While there are any, no idle job runs */
};

struct job_request {
    const struct installed *device;
    const char *kernel;
    enum precision precision; /* PRECISION_ANY if it has several */

    double seconds; /* the worker's deadline */
    double budget;  /* the time that it is meant to take, or 0 */

    bool is_idle; /* it runs only on a node with no other job and no hold, and gives way to both */
    bool is_private; /* it is for users' calls, which only administrators may see */
    bool may_share;  /* it may run beside others that may */
    double bytes;    /* the device memory that its data then takes */
};

/* Takes `holds`. */
void jobs_init(struct jobs *jobs, struct disk_thread *disk, const struct launcher *launcher,
               json_t *holds);

/* Once the loop has ended. */
void jobs_free(struct jobs *jobs);

/* Queues a job for the request's user, by its arguments `priority` and `detach`, and sees to the
 * request's answer. The job keeps its own copy of the order, which is of the kind's type. */
int jobs_submit(struct jobs *jobs, struct rpc *rpc, const struct job_kind *kind,
                const struct job_request *request, const void *order, struct fault *fault);

/* Gives the request the job's events from here on, and its answer. */
int jobs_watch(struct jobs *jobs, struct rpc *rpc, int64_t id, struct fault *fault);

int jobs_cancel(struct jobs *jobs, int64_t id, struct fault *fault);
void jobs_cancel_all(struct jobs *jobs);

/* Cancels the idle jobs, and gives a new list of their numbers. */
json_t *jobs_cancel_idle(struct jobs *jobs);

json_t *jobs_list(const struct jobs *jobs, bool with_ended);
