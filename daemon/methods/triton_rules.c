/* An administrator's pins and bans for Triton kernels. */
#include <stdlib.h>

#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/methods/triton_request.h"
#include "daemon/methods/triton_visible.h"
#include "daemon/rpc/methods.h"
#include "tables/base/document.h"

static void log_change(const json_t *values, const char *done)
{
    const json_t *rule = json_object_get(values, "item");
    char *key = triton_values_format(json_object_get(rule, "key"));
    char *params = triton_values_format(json_object_get(rule, "params"));

    log_line(LOG_NOTICE, "user %lld %s a %s for %s on %s, at %s%s%s",
             document_integer(values, "admin"), done, document_text(values, "kind"),
             document_text(rule, "kernel"), document_text(rule, "device"), *key ? key : "any key",
             *params ? ": " : "", params);
    free(key);
    free(params);
}

static int add_rule(struct disk_thread *disk, struct disk_task *task)
{
    json_int_t count;

    if (state_change_triton(&disk->state, triton_table_add_rule, task->input, &count,
                            &task->fault) < 0)
        return -1;
    log_change(task->input, "set");
    return 0;
}

static int remove_rule(struct disk_thread *disk, struct disk_task *task)
{
    const json_t *values = task->input;
    json_int_t count;

    if (state_change_triton(&disk->state, triton_table_remove_rule, values, &count, &task->fault) <
        0)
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

static int serve(struct call *call, enum triton_rule_kind kind, disk_work *work,
                 struct fault *fault)
{
    json_auto_t *rule = NULL;
    const char *device, *kernel;
    struct disk_task *task;

    /* The name may turn out to stand for an installed device's. */
    if (probe_await_first(&call->daemon->probe, fault) < 0)
        return -1;
    if (triton_request_read_subject(call, &rule, fault) < 0 ||
        (json_object_get(rule, "params") && triton_rule_check(rule, fault) < 0))
        return -1;
    triton_request_sign(call, rule);
    device = document_text(rule, "device");
    kernel = document_text(rule, "kernel");
    task = disk_answer(call, work,
                       json_pack("{ss sI sI sI ss ss ss* sO}", "kind", triton_rule_name(kind),
                                 "slot", (json_int_t)triton_rule_slot(rule, kind), "admin",
                                 (json_int_t)call->user->uid, "time", (json_int_t)time(NULL),
                                 "device", device, "kernel", kernel, "precision",
                                 document_text(rule, "precision"), "item", rule),
                       fault);
    if (!task)
        return -1;
    task->result = json_pack("{ss sO sb}", "kind", triton_rule_name(kind), "rule", rule, "known",
                             triton_visible_has(call, device, kernel));
    if (work == add_rule && triton_visible_rule_misses(call, rule))
        json_object_set_new(task->result, "misses", json_true());
    disk_submit(&call->daemon->disk, task);
    return 0;
}

int method_triton_pin(struct call *call, struct fault *fault)
{
    return serve(call, TRITON_PIN, add_rule, fault);
}

int method_triton_unpin(struct call *call, struct fault *fault)
{
    return serve(call, TRITON_PIN, remove_rule, fault);
}

int method_ban(struct call *call, struct fault *fault)
{
    return serve(call, TRITON_BAN, add_rule, fault);
}

int method_unban(struct call *call, struct fault *fault)
{
    return serve(call, TRITON_BAN, remove_rule, fault);
}
