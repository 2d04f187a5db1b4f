/* The disk thread does whatever could make a lookup wait: reading files, writing the database,
 * building snapshots. Its tasks run off the loop, one at a time, so nothing here needs a lock.
 */
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "daemon/rpc/rpc.h"
#include "daemon/state/own_records.h"
#include "daemon/state/snapshot.h"
#include "daemon/state/state.h"
#include "daemon/state/usage_batch.h"

struct disk_thread;
struct disk_task;

/* Runs off the loop. Returns -1 after setting the task's fault. */
typedef int disk_work(struct disk_thread *disk, struct disk_task *task);

struct disk_task {
    STAILQ_ENTRY(disk_task) link;
    disk_work *work;

    /* Optional. Runs on the loop, after any new snapshot is being served. */
    void (*done)(struct disk_task *task);
    void *context;

    /* Optional. It gets `result`, else `packed`, or the fault. */
    struct rpc *rpc;

    /* All freed with the task. */
    json_t *input, *result;
    struct buffer packed;
    struct arena arena;
    const struct query *query;

    /* On their way from the loop to the disk thread. */
    struct usage_batch new_usage;
    json_t *own_changes;
    int64_t last_job;

    int status;
    struct fault fault;
};

struct disk_thread {
    /* Only a running task may touch these. */
    struct sources sources;
    struct state state;
    bool has_changes;        /* set it to have a new snapshot served */
    struct snapshot *latest; /* the one that is being served, or is about to be */
    struct snapshot *retired;
    struct own_records retired_own;
    struct usage_batch unsaved;
    json_int_t dropped_usage; /* rows, since the start */

    /* Only the loop may touch these. */
    struct server *server;
    const struct snapshot **served; /* where the loop finds the current snapshot */
    STAILQ_HEAD(disk_queue, disk_task) waiting;
    struct disk_queue reads; /* these join `waiting` one at a time, and users take turns */
    struct disk_task *read;  /* the one that has joined it, until it ends; or NULL */
    struct disk_task *running;
    uint64_t running_since_ms;
    uv_work_t request;
    struct usage_batch new_usage; /* the next task takes it along */
    struct own_records own;       /* and the changes to these */
    int64_t last_job;             /* and this, the highest number that a job was given */
    bool has_new_job;
};

/* Reads everything and serves the first snapshot. Set up the layers and the state first. */
void disk_start(struct disk_thread *disk, struct server *server, const struct snapshot **served);

/* Once the loop has ended. It first saves the last changes to `own`. */
void disk_free(struct disk_thread *disk);

/* Each takes `input`. disk_answer defers `rpc`, and gives NULL if that is refused. */
struct disk_task *disk_task_new(disk_work *work, json_t *input);
struct disk_task *disk_answer(struct rpc *rpc, disk_work *work, json_t *input, struct fault *fault);
void disk_submit(struct disk_thread *disk, struct disk_task *task);

/* For a method with nothing to add to its task: disk_answer, then disk_submit. */
int disk_serve(struct disk_thread *disk, struct rpc *rpc, disk_work *work, json_t *input,
               struct fault *fault);

/* Has a new record in `own` written soon, with no need of another task. */
void disk_save_soon(struct disk_thread *disk);

/* The number for a new job. It is written soon, so that no later daemon uses it again. */
int64_t disk_next_job(struct disk_thread *disk);

/* Whether one task has been running for long, as it may on a file system that hangs. */
bool disk_is_held_up(const struct disk_thread *disk);

/* For tasks. Sets `has_changes` if it finds any. */
void disk_scan_files(struct disk_thread *disk, bool reread_all);
