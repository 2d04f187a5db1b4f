/* An administrator's pins and bans for Triton kernels. */

#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/methods/autotune_request.h"
#include "daemon/methods/autotune_visible.h"
#include "daemon/rpc/methods.h"
#include "tables/base/document.h"

static void log_change(const json_t *values, const char *done)
{
    const json_t *rule = json_object_get(values, "item");
    AUTO_FREE char *key = typed_values_format(json_object_get(rule, "key"));
    AUTO_FREE char *params = typed_values_format(json_object_get(rule, "params"));

    log_line(LOG_NOTICE, "user %lld %s a %s for %s on %s, at %s%s%s",
             document_integer(values, "admin"), done, document_text(values, "kind"),
             document_text(rule, "kernel"), document_text(rule, "device"), *key ? key : "any key",
             *params ? ": " : "", params);
}

static int add_rule(struct disk_thread *disk, struct disk_task *task)
{
    json_int_t count;

    if (state_change_autotune(&disk->state, autotune_table_add_rule, task->input, &count,
                              &task->fault) < 0)
        return -1;
    log_change(task->input, "set");
    return 0;
}

static int remove_rule(struct disk_thread *disk, struct disk_task *task)
{
    const json_t *values = task->input;
    json_int_t count;

    if (state_change_autotune(&disk->state, autotune_table_remove_rule, values, &count,
                              &task->fault) < 0)
        return -1;
    if (count == 0)
        return fault_set(&task->fault, FAULT_NOT_FOUND,
                         "%.300s has no such %s on %.100s; give it as it was set, which `paramctl "
                         "history` shows",
                         document_text(values, "kernel"), document_text(values, "kind"),
                         document_text(values, "device"));
    log_change(values, "removed");
    return json_object_set_new(task->result, "removed", json_integer(count));
}

static int serve(struct rpc *rpc, enum autotune_rule_kind kind, disk_work *work,
                 struct fault *fault)
{
    json_auto_t *rule = NULL;
    const char *device, *kernel;
    struct disk_task *task;

    /* The name may turn out to stand for an installed device's. */
    if (probe_await_first(&rpc->daemon->probe, fault) < 0)
        return -1;
    if (autotune_request_read_subject(rpc, &rule, fault) < 0 ||
        (json_object_get(rule, "params") && autotune_rule_check(rule, fault) < 0))
        return -1;
    autotune_request_sign(rpc, rule);
    device = document_text(rule, "device");
    kernel = document_text(rule, "kernel");
    task = disk_answer(rpc, work,
                       json_pack("{ss sI sI sI ss ss ss* sO}", "kind", autotune_rule_name(kind),
                                 "slot", (json_int_t)autotune_rule_slot(rule, kind), "admin",
                                 (json_int_t)rpc->user->uid, "time", (json_int_t)time(NULL),
                                 "device", device, "kernel", kernel, "precision",
                                 document_text(rule, "precision"), "item", rule),
                       fault);
    if (!task)
        return -1;
    task->result = json_pack("{ss sO sb}", "kind", autotune_rule_name(kind), "rule", rule, "known",
                             autotune_visible_has(rpc, device, kernel));
    if (work == add_rule && autotune_visible_rule_misses(rpc, rule))
        json_object_set_new(task->result, "misses", json_true());
    disk_submit(&rpc->daemon->disk, task);
    return 0;
}

int method_autotune_pin(struct rpc *rpc, struct fault *fault)
{
    return serve(rpc, AUTOTUNE_PIN, add_rule, fault);
}

int method_autotune_unpin(struct rpc *rpc, struct fault *fault)
{
    return serve(rpc, AUTOTUNE_PIN, remove_rule, fault);
}

int method_autotune_ban(struct rpc *rpc, struct fault *fault)
{
    return serve(rpc, AUTOTUNE_BAN, add_rule, fault);
}

int method_autotune_unban(struct rpc *rpc, struct fault *fault)
{
    return serve(rpc, AUTOTUNE_BAN, remove_rule, fault);
}
