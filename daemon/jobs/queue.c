#include "daemon/jobs/queue.h"

#include <stdlib.h>
#include <sys/param.h>

#include "daemon/log.h"
#include "tables/base/document.h"

enum {
    MAX_ENDED = 32,
};

void jobs_init(struct jobs *jobs, struct disk_thread *disk, const struct launcher *launcher)
{
    jobs->disk = disk;
    jobs->launcher = launcher;
    TAILQ_INIT(&jobs->queue);
    jobs->ended = json_array();
}

static bool share_device(const struct job *a, const struct job *b)
{
    const json_t *one = json_object_get(a->order, "device");
    const json_t *other = json_object_get(b->order, "device");
    const char *field = json_object_get(one, "uuid") ? "uuid" : "id";

    return json_equal(json_object_get(one, field), json_object_get(other, field));
}

static struct job *first_on_device(const struct jobs *jobs, const struct job *like)
{
    struct job *job;

    TAILQ_FOREACH(job, &jobs->queue, link)
        if (share_device(job, like))
            return job;
    return NULL;
}

static void set_state(struct job *job, const char *state)
{
    json_object_set_new(job->summary, "state", json_string(state));
}

static void begin(struct job *job)
{
    job->is_running = true;
    set_state(job, "running");
    job_notify(job, "running", NULL);
    job->kind->prepare(job);
}

static void finish_cancelled(struct job *job)
{
    struct fault fault;

    fault_describe(&fault, FAULT_CANCELLED, "the job was cancelled%s",
                   job->call->server->is_stopping ? ": the daemon is stopping" : "");
    job_finish(job, "cancelled", &fault);
}

/* A running job that has no worker is with the disk thread, which will come back to it. */
static void cancel(void *context)
{
    struct job *job = context;

    job->is_cancelled = true;
    if (job->worker)
        worker_stop(job->worker);
    else if (!job->is_running)
        finish_cancelled(job);
}

void jobs_cancel_all(struct jobs *jobs)
{
    /* From the back, so that no waiting job gets its turn. */
    for (struct job *job = TAILQ_LAST(&jobs->queue, job_queue), *earlier; job; job = earlier) {
        earlier = TAILQ_PREV(job, job_queue, link);
        cancel(job);
    }
}

int job_submit(struct jobs *jobs, struct call *call, const struct job_kind *kind, json_t *order,
               double seconds, struct fault *fault)
{
    const json_t *state = json_object_get((*jobs->disk->served)->report, "state");
    const json_t *device = json_object_get(order, "device");
    struct call *deferred = call_defer(call, fault);
    struct job *job;

    if (!deferred)
        return -1;
    jobs->last_id = MAX(jobs->last_id, document_integer(state, "last_job")) + 1;
    job = memory_new(1, sizeof(*job));
    *job = (struct job){ .jobs = jobs, .kind = kind, .call = deferred, .id = jobs->last_id };
    job->seconds = seconds;
    job->order = json_incref(order);
    job->summary =
        json_pack("{sI ss ss sI ss ss ss sI sI}", "job", (json_int_t)job->id, "kind", kind->name,
                  "state", "queued", "device_id", document_integer(device, "id"), "device",
                  document_text(device, "name"), "kernel", document_text(order, "kernel"),
                  "precision", document_text(order, "precision"), "user",
                  (json_int_t)call->user->uid, "time", (json_int_t)time(NULL));
    /* Nobody would hear the answer, and a search loses nothing by stopping. */
    deferred->on_abandoned = cancel;
    deferred->context = job;
    TAILQ_INSERT_TAIL(&jobs->queue, job, link);
    if (first_on_device(jobs, job) == job)
        begin(job);
    else
        job_notify(job, "queued", NULL);
    return 0;
}

void job_notify(struct job *job, const char *name, json_t *event)
{
    json_auto_t *details = json_pack("{sI sI ss}", "id", (json_int_t)job->call->id, "job",
                                     (json_int_t)job->id, "event", name);

    json_object_update_missing(details, event);
    call_notify(job->call, "progress", details);
}

static void on_event(void *context, const char *name, json_t *event)
{
    struct job *job = context;

    if (strcmp(name, "started") == 0) {
        json_decref(job->started);
        job->started = json_incref(event);
    }
    if (!job->kind->on_event(job, name, event))
        job_notify(job, name, event);
}

static void on_end(void *context, enum worker_end end, json_t *result, const struct fault *fault)
{
    struct job *job = context;

    job->worker = NULL;
    job->kind->on_end(job, end, result, fault);
}

void job_launch(struct job *job)
{
    static const struct worker_callbacks callbacks = { on_event, on_end };

    if (job->is_cancelled)
        finish_cancelled(job);
    else
        job->worker = worker_start(job->jobs->launcher,
                                   &(struct worker_order){ job->kind->name, NULL, job->order,
                                                           job->seconds, &callbacks, job });
}

void job_finish(struct job *job, const char *outcome, const struct fault *fault)
{
    struct jobs *jobs = job->jobs;
    struct job *next;

    log_line(LOG_INFO, "job %lld, %s of %s on %s: %s%s%s", (long long)job->id, job->kind->name,
             document_text(job->order, "kernel"), document_text(job->summary, "device"), outcome,
             fault ? ": " : "", fault ? fault->message : "");
    set_state(job, "ended");
    json_object_set_new(job->summary, "outcome", json_string(outcome));
    json_array_append_new(jobs->ended, job->summary);
    if (json_array_size(jobs->ended) > MAX_ENDED)
        json_array_remove(jobs->ended, 0);
    if (fault) {
        call_fail(job->call, fault);
    } else {
        json_object_set_new(job->result, "job", json_integer(job->id));
        call_finish(job->call, job->result);
    }

    TAILQ_REMOVE(&jobs->queue, job, link);
    next = job->is_running ? first_on_device(jobs, job) : NULL;
    json_decref(job->order);
    json_decref(job->started);
    json_decref(job->result);
    free(job);
    if (next)
        begin(next);
}

json_t *job_record(const struct job *job)
{
    const json_t *device = json_object_get(job->order, "device");
    const char *backend = document_text(job->started, "backend") ?: "";
    const json_t *via = json_object_get(json_object_get(device, "backends"), backend);

    return json_pack("{sI sI ss ss ss ss ss ss ss sO*}", "job", (json_int_t)job->id, "time",
                     (json_int_t)time(NULL), "device", document_text(device, "name"), "driver",
                     document_text(via, "driver") ?: "", "kernel",
                     document_text(job->order, "kernel"), "precision",
                     document_text(job->order, "precision"), "runner",
                     document_text(job->started, "runner") ?: "", "backend", backend, "version",
                     document_text(job->started, "version") ?: "", "asked_shape",
                     json_object_get(job->order, "shape"));
}

json_t *jobs_list(const struct jobs *jobs, bool with_ended)
{
    json_t *list = with_ended ? json_copy(jobs->ended) : json_array();
    const struct job *job;

    TAILQ_FOREACH(job, &jobs->queue, link)
        json_array_append(list, job->summary);
    return list;
}

int jobs_cancel(struct jobs *jobs, int64_t id, struct fault *fault)
{
    struct job *job;

    TAILQ_FOREACH(job, &jobs->queue, link) {
        if (job->id == id) {
            cancel(job);
            return 0;
        }
    }
    return fault_set(fault, FAULT_NOT_FOUND, "job %lld is not queued or running", (long long)id);
}
