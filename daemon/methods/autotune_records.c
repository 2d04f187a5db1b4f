/* Listing, forgetting and promoting users' Triton records. */
#include "daemon/daemon.h"
#include "daemon/fleet/sharing.h"
#include "daemon/log.h"
#include "daemon/methods/autotune_request.h"
#include "daemon/methods/listing.h"
#include "daemon/methods/user_rows.h"
#include "daemon/rpc/methods.h"
#include "proto/json.h"
#include "tables/base/document.h"

static int read_records(struct disk_thread *disk, struct disk_task *task)
{
    const struct page page = listing_page(task);

    pack_map(page.out, 1 + page.is_paged);
    return autotune_table_list(&disk->state.store, &disk->latest->catalog.autotune, task->input,
                               disk->state.own_changes, &page, &task->fault);
}

int method_records(struct rpc *rpc, struct fault *fault)
{
    json_t *filter;

    if (autotune_request_read_filter(rpc, &filter, fault) < 0)
        return -1;
    if (arguments_flag(rpc->arguments, ARG_OWN, false) || !rpc->peer->is_admin)
        json_object_set_new(filter, "user", owner_to_json(rpc->user->owner));
    return listing_serve(rpc, read_records, filter, fault);
}

static int confirm_forgotten(struct disk_thread *disk, struct disk_task *task)
{
    if (task->input && user_rows_forget(disk, task) < 0)
        return -1;
    if (!disk->state.own_changes)
        return 0;
    task->fault = disk->state.store.problem;
    return fault_wrap(&task->fault, "forgotten for now, but a restart may bring them back");
}

int method_forget(struct rpc *rpc, struct fault *fault)
{
    struct disk_thread *disk = &rpc->daemon->disk;
    json_auto_t *filter = NULL, *for_rows = NULL;
    struct disk_task *task;
    size_t count = 0;

    if (user_rows_read_filter(rpc, &for_rows, fault) < 0 ||
        (!json_object_get(for_rows, "kernel") &&
         autotune_request_read_filter(rpc, &filter, fault) < 0) ||
        (filter && fleet_forget(&rpc->daemon->fleet, rpc, filter, fault) < 0))
        return -1;
    task = disk_answer(rpc, confirm_forgotten, json_deep_copy(for_rows), fault);
    if (!task)
        return -1;
    if (filter)
        count = own_records_forget(&disk->own, rpc->user->owner, filter);
    task->result = json_pack("{sI}", "forgotten", (json_int_t)count);
    disk_submit(disk, task);
    return 0;
}

static int refuse_none(const json_t *values, const char *what, struct fault *fault)
{
    return fault_set(fault, FAULT_NOT_FOUND,
                     "user %s has no such %s; `paramctl history` lists them", owner_of(values).text,
                     what);
}

static void log_change(const json_t *values, const char *done, json_int_t count)
{
    log_line(LOG_NOTICE, "user %lld %s %lld Triton records of user %s",
             document_integer(values, "admin"), done, count, owner_of(values).text);
}

static int promote(struct disk_thread *disk, struct disk_task *task)
{
    struct state *state = &disk->state;
    struct fault *fault = &task->fault;
    json_int_t selected, promoted;

    if (state_save_own_records(state, fault) < 0 ||
        autotune_table_count_own(&state->store, task->input, &selected, fault) < 0)
        return -1;
    if (selected == 0)
        return refuse_none(task->input, "records", fault);
    if (state_change_autotune(state, autotune_table_promote, task->input, &promoted, fault) < 0)
        return -1;
    log_change(task->input, "promoted", promoted);
    task->result = json_pack("{sI sI}", "promoted", promoted, "skipped", selected - promoted);
    return 0;
}

static int demote(struct disk_thread *disk, struct disk_task *task)
{
    json_int_t demoted;

    if (state_change_autotune(&disk->state, autotune_table_demote, task->input, &demoted,
                              &task->fault) < 0)
        return -1;
    if (demoted == 0)
        return refuse_none(task->input, "promoted records", &task->fault);
    log_change(task->input, "demoted", demoted);
    task->result = json_pack("{sI}", "demoted", demoted);
    return 0;
}

static int serve_for_user(struct rpc *rpc, disk_work *work, struct fault *fault)
{
    const bool takes_unchecked = arguments_flag(rpc->arguments, ARG_UNCHECKED, false);
    json_t *values;

    if (autotune_request_read_filter(rpc, &values, fault) < 0)
        return -1;
    json_object_update_new(
        values, json_pack("{so sI sI so*}", "user", object_to_json(rpc->arguments->of[ARG_USER]),
                          "admin", (json_int_t)rpc->user->uid, "time", (json_int_t)time(NULL),
                          "unchecked", takes_unchecked ? json_true() : NULL));
    return disk_serve(&rpc->daemon->disk, rpc, work, values, fault);
}

int method_promote(struct rpc *rpc, struct fault *fault)
{
    return serve_for_user(rpc, promote, fault);
}

int method_demote(struct rpc *rpc, struct fault *fault)
{
    return serve_for_user(rpc, demote, fault);
}
