#include "daemon/jobs/job.h"

#include <string.h>

#include "proto/json.h"

void job_notify(struct job *job, const char *name, json_t *fields)
{
    json_auto_t *shown = NULL;

    watchers_notify(&job->watchers, job->id, name, fields);
    if (!job->is_private || strcmp(name, WORKER_EVENT_NOTE) == 0)
        return;
    shown = json_copy(fields);
    runs_hide_calls(shown);
    watchers_notify(&job->outsiders, job->id, name, shown);
}

struct disk_task *job_submit_task(struct job *job, disk_work *work, json_t *input,
                                  void (*done)(struct disk_task *task))
{
    struct disk_task *task = disk_task_new(work, input);

    task->done = done;
    task->context = job;
    disk_submit(job->disk, task);
    return task;
}

static int on_event(void *context, const char *name, json_t *event, struct fault *fault)
{
    const bool is_start = strcmp(name, WORKER_EVENT_STARTED) == 0;
    const bool is_message =
        strcmp(name, WORKER_EVENT_PROGRESS) == 0 || strcmp(name, WORKER_EVENT_NOTE) == 0;
    struct worker_message message;
    struct job *job = context;

    job->has_started |= is_start;
    if (is_start && job->is_relaunched)
        return 0;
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

static void start_worker(struct job *job, json_t *order, double seconds)
{
    static const struct worker_callbacks callbacks = { on_event, on_end };
    struct fault fault;

    if (job->is_cancelled) {
        fault_describe(&fault, FAULT_CANCELLED, "the job was cancelled");
        job_fail(job, &fault);
    } else {
        const struct worker_launch launch = {
            .command = job->kind->command,
            .order = order,
            .lock_fd = job->lock_fd,
            .seconds = seconds,
            .callbacks = &callbacks,
            .context = job,
        };

        job->worker = worker_start(job->launcher, &launch);
    }
    json_decref(order);
}

void job_launch(struct job *job, json_t *order)
{
    start_worker(job, order, job->seconds);
}

void job_launch_again(struct job *job, json_t *order, double seconds)
{
    job->is_relaunched = true;
    job->has_started = false;
    start_worker(job, order, seconds);
}

void job_finish(struct job *job, const char *outcome, json_t *result)
{
    struct ended_job ended = { 0 };

    json_object_set_new(result, "job", json_integer(job->id));
    pack_json(&ended.result, result);
    if (job->is_private) {
        runs_hide_calls(result);
        pack_json(&ended.public_result, result);
    }
    json_decref(result);
    if (ended.result.failed || ended.public_result.failed) {
        ended_drop_result(&ended);
        fault_describe(&ended.fault, FAULT_SYSTEM, "there is no memory for the job's result");
    }
    job->on_ended(job, outcome, &ended);
}

const char *job_fault_outcome(const struct fault *fault)
{
    return fault->code == FAULT_CANCELLED ? "cancelled" : "failed";
}

void job_fail(struct job *job, const struct fault *fault)
{
    job->on_ended(job, job_fault_outcome(fault), &(struct ended_job){ .fault = *fault });
}
