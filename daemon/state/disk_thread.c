#include "daemon/state/disk_thread.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/state/overrides.h"
#include "proto/json.h"
#include "tables/base/document.h"

enum {
    KEEPER_NICENESS = 10,
};

void keeper_scan_files(struct keeper *keeper, bool reread_all)
{
    keeper->has_changes |= layers_scan(&keeper->sources.tables, reread_all);
    keeper->has_changes |= layers_scan(&keeper->sources.descriptions, reread_all);
}

static void replace(json_t **held, json_t *value)
{
    json_decref(*held);
    *held = value;
}

/* If the database cannot be read, what was last read from it goes on serving. */
void keeper_read_state(struct keeper *keeper)
{
    struct store *store = &keeper->store;
    json_auto_t *choices = NULL, *verdicts = NULL, *jobs = NULL;
    json_t *state = json_pack("{so}", "path", json_string_nocheck(store->path));
    struct fault fault;

    if (choices_read(store, &choices, &fault) < 0 ||
        store_run(store, "SELECT * FROM verdicts", NULL, &verdicts, &fault) < 0 ||
        store_run(store, "SELECT max(job) AS last_job FROM runs", NULL, &jobs, &fault) < 0) {
        json_object_set_new(state, "error", json_string_nocheck(fault.message));
    } else {
        replace(&keeper->sources.choices, json_incref(choices));
        replace(&keeper->sources.verdicts, json_incref(verdicts));
        json_object_update(state, json_array_get(jobs, 0));
        if (sqlite3_db_readonly(store->database, "main"))
            json_object_set_new(state, "error", json_sprintf("%s is read-only", store->path));
    }
    replace(&keeper->sources.state, state);
    keeper->has_changes = true;
}

void keeper_reopen_state(struct keeper *keeper)
{
    store_open(&keeper->store); /* a failure shows in the first statement */
    keeper_read_state(keeper);
}

static void log_new_errors(const json_t *before, const json_t *now)
{
    const char *state_error = document_text(json_object_get(now, "state"), "error");
    json_auto_t *logged = json_object();
    json_t *error;
    size_t i;

    json_array_foreach(json_object_get(before, "load_errors"), i, error)
        json_object_set_nocheck(logged, document_text(error, "message"), error);
    json_array_foreach(json_object_get(now, "load_errors"), i, error)
        if (!json_object_get(logged, document_text(error, "message")))
            log_line(LOG_WARNING, "%s%s", document_text(error, "message"),
                     json_is_true(json_object_get(error, "serving_last_good"))
                         ? "; its last good version goes on serving"
                         : "");
    if (state_error &&
        strcmp(state_error, document_text(json_object_get(before, "state"), "error") ?: "") != 0)
        log_line(LOG_ERR, "%s; lookups go on, but nothing new can be saved", state_error);
}

static void build_if_changed(struct keeper *keeper)
{
    if (!keeper->has_changes)
        return;
    keeper->has_changes = false;
    keeper->retired = keeper->latest;
    keeper->latest = snapshot_build(&keeper->sources);
    log_new_errors(keeper->retired ? keeper->retired->report : NULL, keeper->latest->report);
}

/* Freeing a large snapshot takes too long for the loop. This runs right after each swap. */
static int sweep(struct keeper *keeper, UNUSED struct task *task)
{
    snapshot_free(keeper->retired);
    keeper->retired = NULL;
    layers_sweep(&keeper->sources.tables);
    layers_sweep(&keeper->sources.descriptions);
    malloc_trim(0); /* parsing leaves several times the tables' size in free chunks */
    return 0;
}

/* Where cores are short, lookups come first. On Linux these settings are the thread's own. */
static int give_way(UNUSED struct keeper *keeper, UNUSED struct task *task)
{
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){ 0 });
    setpriority(PRIO_PROCESS, (id_t)gettid(), KEEPER_NICENESS);
    return 0;
}

static void run_task(uv_work_t *request)
{
    struct keeper *keeper = &((struct daemon *)request->data)->keeper;
    struct task *task = keeper->running;

    task->status = task->work(keeper, task);
    build_if_changed(keeper);
    if (task->call && task->result)
        pack_json(&task->packed, task->result);
}

static void start_next(struct daemon *daemon);

static void finish_task(uv_work_t *request, UNUSED int status)
{
    struct daemon *daemon = request->data;
    struct keeper *keeper = &daemon->keeper;
    struct task *task = keeper->running;

    if (daemon->snapshot != keeper->latest) {
        struct task *sweeper = keeper_task(sweep, NULL);

        daemon->snapshot = keeper->latest;
        memo_clear(&daemon->memo);
        generation_advance(&daemon->generation);
        STAILQ_INSERT_HEAD(&keeper->waiting, sweeper, link);
    }
    if (task->done)
        task->done(daemon, task);
    if (task->call && task->status < 0)
        call_fail(task->call, &task->fault);
    else if (task->call)
        call_finish_packed(task->call, &task->packed);
    json_decref(task->input);
    json_decref(task->result);
    buffer_free(&task->packed);
    arena_free(&task->arena);
    free(task);
    keeper->running = NULL;
    start_next(daemon);
}

/* For a read whose client has gone. */
static int skip(UNUSED struct keeper *keeper, UNUSED struct task *task)
{
    return 0;
}

static void start_next(struct daemon *daemon)
{
    struct keeper *keeper = &daemon->keeper;
    struct task_queue *queue = STAILQ_EMPTY(&keeper->waiting) ? &keeper->reads : &keeper->waiting;

    if (keeper->running || STAILQ_EMPTY(queue))
        return;
    keeper->running = STAILQ_FIRST(queue);
    STAILQ_REMOVE_HEAD(queue, link);
    if (queue == &keeper->reads && !keeper->running->call->peer)
        keeper->running->work = skip;
    keeper->request.data = daemon;
    uv_queue_work(&daemon->loop, &keeper->request, run_task, finish_task);
}

struct task *keeper_task(task_work *work, json_t *input)
{
    struct task *task = memory_new(1, sizeof(*task));

    task->work = work;
    task->input = input;
    return task;
}

struct task *keeper_answer(struct call *call, task_work *work, json_t *input, struct fault *fault)
{
    struct call *deferred = call_defer(call, fault);
    struct task *task;

    if (!deferred) {
        json_decref(input);
        return NULL;
    }
    task = keeper_task(work, input);
    task->call = deferred;
    return task;
}

void keeper_submit(struct daemon *daemon, struct task *task)
{
    struct keeper *keeper = &daemon->keeper;
    struct task_queue *queue =
        task->call && task->call->only_reads ? &keeper->reads : &keeper->waiting;

    STAILQ_INSERT_TAIL(queue, task, link);
    start_next(daemon);
}

int keeper_serve(struct call *call, task_work *work, json_t *input, struct fault *fault)
{
    struct task *task = keeper_answer(call, work, input, fault);

    if (task)
        keeper_submit(call->daemon, task);
    return task ? 0 : -1;
}

void keeper_start(struct daemon *daemon)
{
    struct keeper *keeper = &daemon->keeper;

    STAILQ_INIT(&keeper->waiting);
    STAILQ_INIT(&keeper->reads);
    keeper->sources.hardware = json_pack("{sb}", "probing", true);
    keeper_scan_files(keeper, true);
    keeper_reopen_state(keeper);
    build_if_changed(keeper);
    daemon->snapshot = keeper->latest;
    generation_advance(&daemon->generation);
    keeper_submit(daemon, keeper_task(sweep, NULL));
    keeper_submit(daemon, keeper_task(give_way, NULL));
}

void keeper_free(struct keeper *keeper)
{
    snapshot_free(keeper->latest);
    layers_free(&keeper->sources.tables);
    layers_free(&keeper->sources.descriptions);
    json_decref(keeper->sources.hardware);
    json_decref(keeper->sources.choices);
    json_decref(keeper->sources.verdicts);
    json_decref(keeper->sources.state);
    store_free(&keeper->store);
}
