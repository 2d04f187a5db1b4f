/* The methods that list and prune what is in the state database. */
#include <sys/param.h>

#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/methods/listing.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/history.h"
#include "daemon/state/usage.h"
#include "tables/base/document.h"

static int read_history(struct disk_thread *disk, struct disk_task *task)
{
    const struct page page = listing_page(task);
    struct state *state = &disk->state;

    pack_map(page.out, 2);
    if (history_list(&state->store, &state->active, task->input, &page, &task->fault) < 0)
        return -1;
    return page.is_paged
               ? 0
               : runs_list(&state->store, &disk->latest->catalog, task->input, &page, &task->fault);
}

static int read_runs(struct disk_thread *disk, struct disk_task *task)
{
    const struct page page = listing_page(task);

    pack_map(page.out, 1 + page.is_paged);
    return runs_list(&disk->state.store, &disk->latest->catalog, task->input, &page, &task->fault);
}

static int read_trials(struct disk_thread *disk, struct disk_task *task)
{
    const struct page page = listing_page(task);

    pack_map(page.out, 1 + page.is_paged);
    return runs_list_trials(&disk->state.store, task->input, &page, &task->fault);
}

static int serve_filtered(struct rpc *rpc, disk_work *work, struct fault *fault)
{
    const struct catalog *catalog = &rpc->daemon->snapshot->catalog;
    const struct kernel *kernel = NULL, *mistaken;
    const msgpack_object *job = rpc->arguments->of[ARG_JOB];
    struct target target = { 0 };
    struct query query;

    if (query_read(rpc, &query, fault) < 0 ||
        (query.kernel && catalog_find_kernel(catalog, query.kernel, &kernel, fault) < 0) ||
        (query.device.name && identify(catalog, &query.device, &target, fault) < 0))
        return -1;
    if (target.is_unknown && catalog_find_kernel(catalog, query.device.name, &mistaken, fault) == 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "%s is a kernel; name a device first",
                         mistaken->name);
    return listing_serve(rpc, work,
                         json_pack("{ss* ss* ss* ss* so*}", "kernel", kernel ? kernel->name : NULL,
                                   "device", target.identity.name, "arch",
                                   target.identity.name ? NULL : target.identity.arch, "precision",
                                   query.precision ? precision_name(query.precision) : NULL, "job",
                                   job ? json_integer(job->via.i64) : NULL),
                         fault);
}

int method_history(struct rpc *rpc, struct fault *fault)
{
    return serve_filtered(rpc, read_history, fault);
}

int method_runs(struct rpc *rpc, struct fault *fault)
{
    return serve_filtered(rpc, read_runs, fault);
}

/* These lists are empty for a Triton kernel. The method `records` lists what it has. */
int method_autotune_history(struct rpc *rpc, struct fault *fault)
{
    return listing_serve(rpc, read_history, json_pack("{ss}", "kernel", AUTOTUNE_PREFIX), fault);
}

int method_autotune_runs(struct rpc *rpc, struct fault *fault)
{
    return listing_serve(rpc, read_runs, json_pack("{ss}", "kernel", AUTOTUNE_PREFIX), fault);
}

int method_trials(struct rpc *rpc, struct fault *fault)
{
    return serve_filtered(rpc, read_trials, fault);
}

static int prune(struct disk_thread *disk, struct disk_task *task)
{
    usage_save(disk);
    if (state_prune(&disk->state, task->input, &task->result, &task->fault) < 0)
        return -1;
    log_line(LOG_NOTICE, "user %lld pruned %lld entries, %lld searches and %lld usage rows",
             document_integer(task->input, "user"), document_integer(task->result, "entries"),
             document_integer(task->result, "runs"), document_integer(task->result, "usage"));
    return json_object_set(task->result, "records", json_object_get(task->input, "records"));
}

int method_prune(struct rpc *rpc, struct fault *fault)
{
    const double seconds = arguments_number(rpc->arguments, ARG_OLDER_THAN, 0);
    const double now = (double)time(NULL);
    struct disk_thread *disk = &rpc->daemon->disk;
    struct disk_task *task;
    json_int_t until;

    if (!(seconds >= 0))
        return fault_set(fault, FAULT_BAD_REQUEST, "older_than must be 0 or more seconds");
    until = (json_int_t)(now - MIN(seconds, now));
    task = disk_answer(rpc, prune,
                       json_pack("{sI sI sI}", "until", until, "started",
                                 (json_int_t)rpc->server->stats.started, "user",
                                 (json_int_t)rpc->user->uid),
                       fault);
    if (!task)
        return -1;
    json_object_set_new(task->input, "records",
                        json_integer((json_int_t)own_records_prune(&disk->own, until)));
    disk_submit(disk, task);
    return 0;
}
