#include "daemon/jobs/queue.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/rpc/server.h"

enum {
    MAX_PRIORITY = 1000,
    MAX_DETACHED = 256,
    MAX_ENDED_LISTED = 32,
};

void jobs_init(struct jobs *jobs, struct disk_thread *disk, const struct launcher *launcher,
               json_t *holds)
{
    jobs->disk = disk;
    jobs->launcher = launcher;
    jobs->host = sharing_measure_host();
    jobs->holds = holds;
    TAILQ_INIT(&jobs->queue);
}

void jobs_free(struct jobs *jobs)
{
    ended_free(&jobs->ended);
    json_decref(jobs->holds);
}

static const char *state_of(const struct job *job)
{
    return job->began ? "running" : "queued";
}

static json_t *summarise(const struct job *job, const char *outcome)
{
    json_t *summary =
        json_pack("{sI ss ss sI ss ss ss* sI sI sI sb ss*}", "job", (json_int_t)job->id, "kind",
                  job->kind->name, "state", outcome ? "ended" : state_of(job), "device_id",
                  (json_int_t)job->device.id, "device", job->device.facts.name, "kernel",
                  job->kernel, "precision", precision_name(job->precision), "user",
                  (json_int_t)job->owner, "time", (json_int_t)job->submitted, "priority",
                  (json_int_t)job->priority, "detached", job->is_detached, "outcome", outcome);

    if (job->began)
        json_object_set_new(summary, "began", json_integer(job->began));
    if (job->is_idle)
        json_object_set_new(summary, "idle", json_true());
    if (job->budget > 0)
        json_object_set_new(summary, "budget", json_real(job->budget));
    if (job->trials > 0)
        json_object_set_new(summary, "trials", json_integer(job->trials));
    return summary;
}

json_t *jobs_list(const struct jobs *jobs, bool with_ended)
{
    json_t *list = json_array();
    const struct job *job;

    for (size_t back = MIN(jobs->ended.count, MAX_ENDED_LISTED); with_ended && back > 0; back--)
        json_array_append(list, jobs->ended.items[jobs->ended.count - back].summary);
    TAILQ_FOREACH(job, &jobs->queue, link)
        json_array_append_new(list, summarise(job, NULL));
    return list;
}

static struct job *find(const struct jobs *jobs, int64_t id)
{
    struct job *job;

    TAILQ_FOREACH(job, &jobs->queue, link)
        if (job->id == id)
            return job;
    return NULL;
}

/* A job may end inside `prepare`, and so come back here. */
static void start_due_jobs(struct jobs *jobs)
{
    struct fault fault;
    struct job *job;

    while ((job = sharing_next(&jobs->queue, &jobs->host))) {
        job->began = time(NULL);
        if (job->is_concurrent)
            job->lock_fd = sharing_open_lock(&jobs->queue, job);
        job_notify(job, "running", NULL);
        if (job->is_concurrent && job->lock_fd < 0) {
            fault_describe(&fault, FAULT_SYSTEM, "cannot make a lock for the device");
            job_fail(job, &fault);
        } else {
            job->kind->prepare(job);
        }
    }
}

static void free_job(struct job *job)
{
    if (job->lock_fd >= 0)
        close(job->lock_fd);
    job->kind->clear_state(job->state);
    json_decref(job->order_json);
    json_decref(job->device_json);
    json_decref(job->started);
    arena_free(&job->arena);
    free(job);
}

static void on_ended(struct job *job, const char *outcome, struct ended_job *ended)
{
    const struct fault *fault = ended->result.size ? NULL : &ended->fault;
    struct jobs *jobs = job->jobs;
    struct fault told;

    log_line(LOG_INFO, "job %" PRId64 ", %s of %s on %s: %s%s%s", job->id, job->kind->name,
             job->kernel, job->device.facts.name, outcome, fault ? ": " : "",
             fault ? fault->message : "");
    ended->id = job->id;
    ended->is_private = job->is_private;
    watchers_answer(&job->watchers, ended_answer(ended, true, &told), &told);
    watchers_answer(&job->outsiders, ended_answer(ended, false, &told), &told);
    ended->summary = summarise(job, outcome);
    ended_add(&jobs->ended, ended);
    TAILQ_REMOVE(&jobs->queue, job, link);
    free_job(job);
    malloc_trim(0); /* or the daemon would stay as large as its longest queue made it */
    start_due_jobs(jobs);
}

static void end_cancelled(struct job *job)
{
    struct fault fault;

    fault_describe(&fault, FAULT_CANCELLED, "the job was cancelled%s",
                   job->disk->server->is_stopping ? ": the daemon is stopping" : "");
    job_fail(job, &fault);
}

/* If a disk task is pending, its callback finishes the job. */
static void cancel(void *context)
{
    struct job *job = context;

    job->is_cancelled = true;
    if (job->worker)
        worker_stop(job->worker);
    else if (!job->began)
        end_cancelled(job);
}

int jobs_cancel(struct jobs *jobs, int64_t id, struct fault *fault)
{
    struct job *job = find(jobs, id);

    if (!job)
        return fault_set(fault, FAULT_NOT_FOUND, "job %" PRId64 " is not queued or running", id);
    cancel(job);
    return 0;
}

void jobs_cancel_all(struct jobs *jobs)
{
    /* From the back, so that no waiting job gets its turn. */
    for (struct job *job = TAILQ_LAST(&jobs->queue, job_queue), *earlier; job; job = earlier) {
        earlier = TAILQ_PREV(job, job_queue, link);
        cancel(job);
    }
}

/* An idle job never waits in the queue, so cancelling one never frees it during this loop. */
json_t *jobs_cancel_idle(struct jobs *jobs)
{
    json_t *numbers = json_array();
    struct job *job;

    TAILQ_FOREACH(job, &jobs->queue, link) {
        if (job->is_idle) {
            json_array_append_new(numbers, json_integer(job->id));
            cancel(job);
        }
    }
    return numbers;
}

/* Its compilers would disturb a job on another device too. */
static int check_idle(const struct jobs *jobs, struct fault *fault)
{
    const char *hold = json_object_iter_key(json_object_iter(jobs->holds));

    if (hold)
        return fault_set(fault, FAULT_BUSY, "the node is held for %s", hold);
    if (!TAILQ_EMPTY(&jobs->queue))
        return fault_set(fault, FAULT_BUSY, "another job is running");
    return 0;
}

static int read_priority(const struct rpc *rpc, int64_t *priority, struct fault *fault)
{
    const double given = arguments_number(rpc->arguments, ARG_PRIORITY, 0);

    if (given < -MAX_PRIORITY || given > MAX_PRIORITY)
        return fault_set(fault, FAULT_BAD_REQUEST, "priority must be from %d to %d", -MAX_PRIORITY,
                         MAX_PRIORITY);
    *priority = (int64_t)given;
    return 0;
}

/* Detached jobs have a limit of their own. If they counted as their owner's waiting requests, a
 * long queue would keep its owner from watching it. */
static int detach(struct job *job, const struct rpc *rpc, struct fault *fault)
{
    const struct job *other;
    size_t count = 0;

    TAILQ_FOREACH(other, &job->jobs->queue, link)
        count += other->is_detached;
    if (rpc->server->is_stopping)
        return fault_set(fault, FAULT_BUSY, "the daemon is stopping");
    if (count >= MAX_DETACHED)
        return fault_set(fault, FAULT_BUSY, "there are %d detached jobs already", MAX_DETACHED);
    job->is_detached = true;
    return 0;
}

static int attach(struct job *job, struct rpc *rpc, struct fault *fault)
{
    struct rpc *deferred;

    if (arguments_flag(rpc->arguments, ARG_DETACH, false))
        return detach(job, rpc, fault);
    deferred = rpc_defer(rpc, fault);
    if (!deferred)
        return -1;
    watchers_add(&job->watchers, deferred, cancel, job);
    return 0;
}

static struct job *new_job(struct jobs *jobs, const struct job_kind *kind,
                           const struct job_request *request, uid_t owner)
{
    struct job *job = memory_new(1, sizeof(*job));

    *job = (struct job){
        .kind = kind,
        .owner = owner,
        .precision = request->precision,
        .seconds = request->seconds,
        .budget = request->budget,
        .bytes = request->bytes,
        /* On a CPU, one job's compiling would disturb another's timing. */
        .is_concurrent = request->may_share && request->device->identity.type != DEVICE_CPU,
        .is_idle = request->is_idle,
        .is_private = request->is_private,
        .jobs = jobs,
        .disk = jobs->disk,
        .launcher = jobs->launcher,
        .on_ended = on_ended,
        .device_json = json_incref(request->device->json),
        .submitted = time(NULL),
        .lock_fd = -1,
    };
    job->kernel = arena_string(&job->arena, request->kernel);
    job->state = arena_new(&job->arena, 1, kind->state_size);
    return job;
}

static int copy_order(struct job *job, const void *order, struct fault *fault)
{
    const struct codec *codec = job->kind->order_codec;

    job->order = arena_new(&job->arena, 1, codec->size);
    job->order_json = codec_encode(codec, order);
    if (codec_decode(codec, job->order, job->order_json, &job->arena, fault) < 0)
        return -1;
    json_object_del(job->order_json, job->kind->bulky_field);
    return 0;
}

static void enqueue(struct jobs *jobs, struct job *job)
{
    struct job *other;

    TAILQ_FOREACH(other, &jobs->queue, link) {
        if (!other->began && other->priority < job->priority) {
            TAILQ_INSERT_BEFORE(other, job, link);
            return;
        }
    }
    TAILQ_INSERT_TAIL(&jobs->queue, job, link);
}

int jobs_submit(struct jobs *jobs, struct rpc *rpc, const struct job_kind *kind,
                const struct job_request *request, const void *order, struct fault *fault)
{
    const msgpack_object *seed = rpc->arguments->of[ARG_SEED];
    struct job *job = new_job(jobs, kind, request, rpc->user->uid);

    if (copy_order(job, order, fault) < 0 || (job->is_idle && check_idle(jobs, fault) < 0) ||
        worker_device_decode(&job->device, job->device_json, NULL, fault) < 0 ||
        read_priority(rpc, &job->priority, fault) < 0 || attach(job, rpc, fault) < 0) {
        free_job(job);
        return -1;
    }
    job->id = disk_next_job(jobs->disk);
    /* By default a second search draws other points than the first. */
    job->seed = seed ? seed->via.i64 : job->id;
    if (job->is_detached)
        rpc_reply(rpc, json_pack("{sI sb}", "job", (json_int_t)job->id, "detached", true));
    json_decref(jobs_cancel_idle(jobs));
    enqueue(jobs, job);
    if (sharing_next(&jobs->queue, &jobs->host) != job)
        job_notify(job, "queued", NULL);
    start_due_jobs(jobs);
    return 0;
}

static void add_watcher(struct job *job, struct rpc *rpc, bool is_admin)
{
    json_auto_t *summary = summarise(job, NULL);

    watchers_add(job->is_private && !is_admin ? &job->outsiders : &job->watchers, rpc, NULL, NULL);
    watchers_notify_one(rpc, job->id, state_of(job), summary);
    if (job->started)
        watchers_notify_one(rpc, job->id, WORKER_EVENT_STARTED, job->started);
}

int jobs_watch(struct jobs *jobs, struct rpc *rpc, int64_t id, struct fault *fault)
{
    const struct ended_job *ended = ended_find(&jobs->ended, id);
    const bool is_admin = rpc->peer->is_admin;
    const struct buffer *result = ended ? ended_answer(ended, is_admin, fault) : NULL;
    struct job *job = find(jobs, id);
    struct rpc *deferred;

    if (!job && !ended)
        return fault_set(fault, FAULT_NOT_FOUND,
                         "job %" PRId64 " is not queued or running, nor among the last %d to end",
                         id, ENDED_MAX_JOBS);
    if (!job && !result)
        return -1;
    deferred = rpc_defer(rpc, fault);
    if (!deferred)
        return -1;
    if (!job) {
        rpc_finish_packed(deferred, result);
        return 0;
    }
    add_watcher(job, deferred, is_admin);
    return 0;
}
