/* A running job's dealings with its worker and the disk thread. queue.c ends it. */
#include "daemon/jobs/job.h"

#include <string.h>

#include "daemon/jobs/queue.h"

void job_notify(struct job *job, const char *name, json_t *fields)
{
    watchers_notify(&job->watchers, job->id, name, fields);
}

void job_submit_task(struct job *job, disk_work *work, json_t *input,
                     void (*done)(struct disk_task *task))
{
    struct disk_task *task = disk_task_new(work, input);

    task->done = done;
    task->context = job;
    disk_submit(job->jobs->disk, task);
}

static int on_event(void *context, const char *name, json_t *event, struct fault *fault)
{
    const bool is_start = strcmp(name, WORKER_EVENT_STARTED) == 0;
    const bool is_message =
        strcmp(name, WORKER_EVENT_PROGRESS) == 0 || strcmp(name, WORKER_EVENT_NOTE) == 0;
    struct worker_message message;
    struct job *job = context;

    if (is_start && job->started)
        return fault_set(fault, FAULT_SYSTEM, "it has started already");
    if (is_start)
        job->started = json_incref(event);
    if (is_message && worker_message_decode(&message, event, NULL, fault) < 0)
        return -1;
    if (job->kind->on_event(job, name, event, fault) < 0)
        return -1;
    if (is_start || is_message)
        job_notify(job, name, event);
    return 0;
}

static void on_end(void *context, const struct worker_outcome *outcome)
{
    struct job *job = context;

    job->worker = NULL;
    job->kind->on_end(job, outcome);
}

static int prepare_launch(struct job *job, struct fault *fault)
{
    if (job->is_cancelled)
        return fault_set(fault, FAULT_CANCELLED, "the job was cancelled");
    if (!job->is_concurrent)
        return 0;
    job->lock_fd = sharing_open_lock(&job->jobs->queue, job);
    if (job->lock_fd < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot make a lock for the device: %m");
    return 0;
}

void job_launch(struct job *job, json_t *order)
{
    static const struct worker_callbacks callbacks = { on_event, on_end };
    struct fault fault;

    if (prepare_launch(job, &fault) < 0) {
        job_fail(job, &fault);
    } else {
        const struct worker_launch launch = {
            .command = job->kind->name,
            .order = order,
            .lock_fd = job->lock_fd,
            .seconds = job->seconds,
            .callbacks = &callbacks,
            .context = job,
        };

        job->worker = worker_start(job->jobs->launcher, &launch);
    }
    json_decref(order);
}
