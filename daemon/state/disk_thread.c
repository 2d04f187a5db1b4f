#include "daemon/state/disk_thread.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/state/unrestricted.h"
#include "daemon/state/user_rows.h"
#include "daemon/unused.h"
#include "proto/json.h"
#include "tables/base/document.h"

enum {
    DISK_NICENESS = 10,
    HELD_UP_MS = 1000,
};

void disk_scan_files(struct disk_thread *disk, bool reread_all)
{
    disk->has_changes |= layers_scan(&disk->sources.tables, reread_all);
    disk->has_changes |= layers_scan(&disk->sources.descriptions, reread_all);
    disk->has_changes |= user_rows_scan(&disk->sources.user_rows, reread_all);
}

/* Empty if there is none. */
static const char *state_error(const json_t *state)
{
    return document_text(state, "error") ?: "";
}

static void log_new_errors(const json_t *before, const json_t *now)
{
    const char *old_problem = state_error(json_object_get(before, "state"));
    const char *problem = state_error(json_object_get(now, "state"));
    json_auto_t *logged = json_object();
    json_t *error;
    size_t i;

    json_array_foreach(json_object_get(before, "load_errors"), i, error)
        json_object_set_nocheck(logged, document_text(error, "message"), error);
    json_array_foreach(json_object_get(now, "load_errors"), i, error)
        if (!json_object_get(logged, document_text(error, "message")))
            log_line(LOG_WARNING, "%s%s", document_text(error, "message"),
                     document_flag(error, "serving_last_good")
                         ? "; its last good version goes on serving"
                         : "");
    if (*problem && strcmp(problem, old_problem) != 0)
        log_line(LOG_ERR, "%s; nothing new can be saved", problem);
    if (*old_problem && !*problem)
        log_line(LOG_NOTICE, "the state database can be written again");
}

static void build_if_changed(struct disk_thread *disk)
{
    json_auto_t *report = state_report(&disk->state);

    if (!disk->has_changes && !disk->state.has_changes &&
        strcmp(state_error(report), state_error(disk->sources.state)) == 0)
        return;
    if (disk->state.has_changes && disk->state.store.database)
        unrestricted_update(disk->state.store.directory, &disk->state.active, disk->state.verdicts,
                            disk->state.autotune);
    disk->has_changes = disk->state.has_changes = false;
    disk->sources.knowledge = disk->state.knowledge;
    disk->sources.active = &disk->state.active;
    disk->sources.verdicts = disk->state.verdicts;
    disk->sources.autotune = disk->state.autotune;
    json_decref(disk->sources.state);
    disk->sources.state = json_incref(report);
    disk->retired = disk->latest;
    disk->latest = snapshot_build(&disk->sources);
    log_new_errors(disk->retired ? disk->retired->report : NULL, disk->latest->report);
}

/* Freeing a large snapshot takes too long for the loop. This runs right after each swap. */
static int sweep(struct disk_thread *disk, UNUSED struct disk_task *task)
{
    snapshot_free(disk->retired);
    disk->retired = NULL;
    own_records_free(&disk->retired_own);
    active_sweep(&disk->state.active);
    layers_sweep(&disk->sources.tables);
    layers_sweep(&disk->sources.descriptions);
    layers_sweep(&disk->sources.user_rows);
    malloc_trim(0); /* parsing leaves several times the tables' size in free chunks */
    return 0;
}

/* Where cores are short, lookups come first. On Linux these settings are the thread's own. */
static int give_way(UNUSED struct disk_thread *disk, UNUSED struct disk_task *task)
{
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){ 0 });
    setpriority(PRIO_PROCESS, 0, DISK_NICENESS);
    return 0;
}

static void save_carried(struct state *state, struct disk_task *task)
{
    struct fault logged;

    own_changes_move(&task->own_changes, &state->own_changes);
    if (!state->store.has_problem)
        state_save_own_records(state, &logged);
    if (!state->store.has_problem)
        state_save_last_job(state, task->last_job);
}

/* Between tasks. If the last one read the database again, what it found replaces the loop's
 * records, except for what has changed there since. */
static void adopt_own_records(struct disk_thread *disk)
{
    struct own_records *loaded = disk->state.loaded;

    if (!loaded)
        return;
    own_records_replay(loaded, disk->own.changes);
    /* Both lists end up in `loaded`, with the removals that it made to keep the quotas last. */
    own_changes_move(&loaded->changes, &disk->own.changes);
    own_changes_move(&disk->own.changes, &loaded->changes);
    loaded->has_new_record = disk->own.has_new_record;
    loaded->evicted += disk->own.evicted;
    disk->retired_own = disk->own; /* the load also made a new snapshot, so a sweep comes next */
    disk->own = *loaded;
    free(loaded);
    disk->state.loaded = NULL;
}

static void run_task(uv_work_t *request)
{
    struct disk_thread *disk = request->data;
    struct disk_task *task = disk->running;

    usage_batch_move(&task->new_usage, &disk->unsaved);
    save_carried(&disk->state, task);
    task->status = task->work(disk, task);
    build_if_changed(disk);
    if (task->rpc && task->result)
        pack_json(&task->packed, task->result);
}

/* Puts the user's waiting reads behind everyone else's. */
static void end_turn(struct disk_thread *disk, const struct user *user)
{
    struct disk_queue others = STAILQ_HEAD_INITIALIZER(others), own = STAILQ_HEAD_INITIALIZER(own);
    struct disk_task *read;

    while ((read = STAILQ_FIRST(&disk->reads))) {
        struct disk_queue *queue = read->rpc->user == user ? &own : &others;

        STAILQ_REMOVE_HEAD(&disk->reads, link);
        STAILQ_INSERT_TAIL(queue, read, link);
    }
    STAILQ_CONCAT(&disk->reads, &others);
    STAILQ_CONCAT(&disk->reads, &own);
}

static void start_next(struct disk_thread *disk);

static void finish_task(uv_work_t *request, UNUSED int status)
{
    struct disk_thread *disk = request->data;
    struct disk_task *task = disk->running;

    adopt_own_records(disk);
    if (*disk->served != disk->latest) {
        struct disk_task *sweeper = disk_task_new(sweep, NULL);

        *disk->served = disk->latest;
        reply_cache_clear(&disk->server->replies);
        generation_advance(&disk->server->generation);
        STAILQ_INSERT_HEAD(&disk->waiting, sweeper, link);
    }
    if (task == disk->read)
        end_turn(disk, task->rpc->user);
    if (task->done)
        task->done(task);
    if (task->rpc && task->status < 0)
        rpc_fail(task->rpc, &task->fault);
    else if (task->rpc)
        rpc_finish_packed(task->rpc, &task->packed);
    json_decref(task->input);
    json_decref(task->result);
    buffer_free(&task->packed);
    arena_free(&task->arena);
    if (task == disk->read)
        disk->read = NULL;
    free(task);
    disk->running = NULL;
    start_next(disk);
    disk_save_soon(disk);
}

/* For a read whose client has gone, or a task that only carries changes. */
static int skip(UNUSED struct disk_thread *disk, UNUSED struct disk_task *task)
{
    return 0;
}

static void start_next(struct disk_thread *disk)
{
    if (!disk->read && !STAILQ_EMPTY(&disk->reads)) {
        disk->read = STAILQ_FIRST(&disk->reads);
        STAILQ_REMOVE_HEAD(&disk->reads, link);
        STAILQ_INSERT_TAIL(&disk->waiting, disk->read, link);
    }
    if (disk->running || STAILQ_EMPTY(&disk->waiting))
        return;
    disk->running = STAILQ_FIRST(&disk->waiting);
    STAILQ_REMOVE_HEAD(&disk->waiting, link);
    if (disk->running == disk->read && !disk->read->rpc->peer)
        disk->running->work = skip;
    usage_batch_move(&disk->new_usage, &disk->running->new_usage);
    own_changes_move(&disk->own.changes, &disk->running->own_changes);
    disk->running->last_job = disk->last_job;
    disk->own.has_new_record = disk->has_new_job = false;
    disk->running_since_ms = uv_now(disk->server->loop);
    disk->request.data = disk;
    uv_queue_work(disk->server->loop, &disk->request, run_task, finish_task);
}

struct disk_task *disk_task_new(disk_work *work, json_t *input)
{
    struct disk_task *task = memory_new(1, sizeof(*task));

    task->work = work;
    task->input = input;
    return task;
}

struct disk_task *disk_answer(struct rpc *rpc, disk_work *work, json_t *input, struct fault *fault)
{
    struct rpc *deferred = rpc_defer(rpc, fault);
    struct disk_task *task;

    if (!deferred) {
        json_decref(input);
        return NULL;
    }
    task = disk_task_new(work, input);
    task->rpc = deferred;
    return task;
}

void disk_submit(struct disk_thread *disk, struct disk_task *task)
{
    struct disk_queue *queue = task->rpc && task->rpc->only_reads ? &disk->reads : &disk->waiting;

    STAILQ_INSERT_TAIL(queue, task, link);
    start_next(disk);
}

int disk_serve(struct disk_thread *disk, struct rpc *rpc, disk_work *work, json_t *input,
               struct fault *fault)
{
    struct disk_task *task = disk_answer(rpc, work, input, fault);

    if (task)
        disk_submit(disk, task);
    return task ? 0 : -1;
}

void disk_save_soon(struct disk_thread *disk)
{
    if ((disk->own.has_new_record || disk->has_new_job) && !disk->running)
        disk_submit(disk, disk_task_new(skip, NULL));
}

int64_t disk_next_job(struct disk_thread *disk)
{
    const json_t *state = json_object_get((*disk->served)->report, "state");

    disk->last_job = MAX(disk->last_job, document_integer(state, "last_job")) + 1;
    disk->has_new_job = true;
    disk_save_soon(disk);
    return disk->last_job;
}

bool disk_is_held_up(const struct disk_thread *disk)
{
    return disk->running && uv_now(disk->server->loop) - disk->running_since_ms > HELD_UP_MS;
}

void disk_start(struct disk_thread *disk, struct server *server, const struct snapshot **served)
{
    disk->server = server;
    disk->served = served;
    STAILQ_INIT(&disk->waiting);
    STAILQ_INIT(&disk->reads);
    disk->sources.hardware = json_pack("{sb}", "probing", true);
    user_rows_init(&disk->sources.user_rows, disk->state.store.directory);
    disk_scan_files(disk, true);
    state_open(&disk->state);
    adopt_own_records(disk);
    build_if_changed(disk);
    *disk->served = disk->latest;
    generation_advance(&disk->server->generation);
    disk_submit(disk, disk_task_new(sweep, NULL));
    disk_submit(disk, disk_task_new(give_way, NULL));
}

void disk_free(struct disk_thread *disk)
{
    struct fault logged;

    own_changes_move(&disk->own.changes, &disk->state.own_changes);
    state_save_own_records(&disk->state, &logged);
    state_save_last_job(&disk->state, disk->last_job);
    snapshot_free(disk->latest);
    layers_free(&disk->sources.tables);
    layers_free(&disk->sources.descriptions);
    layers_free(&disk->sources.user_rows);
    json_decref(disk->sources.hardware);
    json_decref(disk->sources.state);
    usage_batch_clear(&disk->new_usage);
    usage_batch_clear(&disk->unsaved);
    own_records_free(&disk->own);
    state_free(&disk->state);
}
