/* The keeper does whatever could make a lookup wait: reading files, writing the database, building
 * snapshots. Its tasks run off the loop, one at a time, so nothing here needs a lock.
 */
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "daemon/rpc/call.h"
#include "daemon/state/snapshot.h"
#include "daemon/state/store.h"

struct keeper;
struct task;

/* Runs off the loop. Returns -1 after setting the task's fault. */
typedef int task_work(struct keeper *keeper, struct task *task);

struct task {
    STAILQ_ENTRY(task) link;
    task_work *work;

    /* Optional. Runs on the loop, after any new snapshot is being served. */
    void (*done)(struct daemon *daemon, struct task *task);
    void *context;

    /* Optional. It gets `result`, else `packed`, or the fault. */
    struct call *call;

    /* All freed with the task. */
    json_t *input, *result;
    struct buffer packed;
    struct arena arena;
    const struct query *query;

    int status;
    struct fault fault;
};

struct keeper {
    /* Only a running task may touch these. */
    struct sources sources;
    struct store store;
    bool has_changes;        /* set it to have a new snapshot served */
    struct snapshot *latest; /* the one that is being served, or is about to be */
    struct snapshot *retired;

    /* Only the loop may touch these. */
    STAILQ_HEAD(task_queue, task) waiting;
    struct task_queue reads; /* anyone may ask for these, so they wait for all the others */
    struct task *running;
    uv_work_t request;
};

/* Reads everything and serves the first snapshot. Set up the layers and the store first. */
void keeper_start(struct daemon *daemon);

/* Once the loop has ended. */
void keeper_free(struct keeper *keeper);

/* Each takes `input`. keeper_answer defers `call`, and gives NULL if that is refused. */
struct task *keeper_task(task_work *work, json_t *input);
struct task *keeper_answer(struct call *call, task_work *work, json_t *input, struct fault *fault);
void keeper_submit(struct daemon *daemon, struct task *task);

/* For a method with nothing to add to its task: keeper_answer, then keeper_submit. */
int keeper_serve(struct call *call, task_work *work, json_t *input, struct fault *fault);

/* For tasks. Each sets `has_changes` if it finds any. */
void keeper_scan_files(struct keeper *keeper, bool reread_all);
void keeper_read_state(struct keeper *keeper);
void keeper_reopen_state(struct keeper *keeper);
