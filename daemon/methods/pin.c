/* An administrator's choices: pinning, unpinning, and going back to an earlier entry. */
#include <sys/utsname.h>

#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/overrides.h"
#include "tables/base/document.h"

static int append(struct disk_thread *disk, struct disk_task *task)
{
    json_t *entry = task->input;

    if (state_add_entry(&disk->state, entry, &task->fault) < 0)
        return -1;
    log_line(LOG_NOTICE, "entry %lld: user %lld: %s, for %s", document_integer(entry, "id"),
             document_integer(entry, "user"), document_text(entry, "action"),
             document_text(entry, "kernel"));
    task->result = json_incref(entry);
    return 0;
}

static int read_subject(const struct call *call, struct query *query, struct answer *subject,
                        struct fault *fault)
{
    const struct identity *device = &subject->target.identity;

    if (query_read_subject(call, query, subject, fault) < 0)
        return -1;
    if (!device->name && !device->arch && !device->vendor && !device->type)
        return fault_set(fault, FAULT_UNKNOWN_DEVICE, "no device is installed, so name one");
    return 0;
}

/* A pin that lookups would only withhold is refused. A rule about old libraries is left to them,
 * as it depends on who asks. */
static int check_pin(const struct catalog *catalog, const struct query *query,
                     const struct answer *subject, const struct values *params, struct fault *fault)
{
    const struct installed *installed = subject->target.installed;
    const struct conditions conditions = { subject->precision, &query->shape,
                                           installed ? installed->limits : (struct limits){ 0 },
                                           LIBRARY_NEWEST };
    const struct description *description = subject->kernel->description;

    if ((description && constraints_check(description, params, &conditions, fault) < 0) ||
        resolve_verified(catalog, subject, params, NULL, fault) == VERIFIED_FAILED)
        return fault_wrap(fault, "not pinned");
    return 0;
}

int method_pin(struct call *call, struct fault *fault)
{
    const struct catalog *catalog = &call->daemon->snapshot->catalog;
    struct answer subject;
    struct values params;
    struct utsname host;
    struct query query;
    json_t *row, *entry;

    /* The name may turn out to be an installed device's, whose limits then apply. */
    if (catalog->node.is_probing && probe_is_worth_awaiting(&call->daemon->probe))
        return fault_set(fault, FAULT_PROBING, "the installed devices are still being probed");
    if (read_subject(call, &query, &subject, fault) < 0 ||
        query_read_params(call, &query, subject.kernel, &params, fault) < 0 ||
        check_pin(catalog, &query, &subject, &params, fault) < 0)
        return -1;
    uname(&host);
    row = overrides_row(&subject.target.identity, ORIGIN_PINNED, subject.precision, &query.shape);
    json_object_set_new(row, "params", values_to_json(&params));
    json_object_set_new(row, "about",
                        json_pack("{ss so so* sI}", "origin", "pinned", "source",
                                  json_sprintf("pin by user %u", call->user->uid), "node",
                                  json_string(host.nodename), "time", (json_int_t)time(NULL)));
    entry = overrides_entry("pin", ORIGIN_PINNED, subject.kernel->name, row, call->user->uid);
    json_object_set_new(entry, "device_known", json_boolean(!subject.target.is_unknown));
    return disk_serve(&call->daemon->disk, call, append, entry, fault);
}

static int remove_active(struct disk_thread *disk, struct disk_task *task)
{
    const json_t *active = overrides_find_active(disk->state.overrides, task->input);
    const json_t *row = json_object_get(task->input, "row");
    const bool is_pin = !strcmp(document_text(task->input, "origin"), origin_name(ORIGIN_PINNED));

    if (!active && disk->state.store.database)
        return fault_set(&task->fault, FAULT_NOT_FOUND,
                         "%s has no %s for %.100s in %s precision%s; `paramctl history` lists them",
                         document_text(task->input, "kernel"), is_pin ? "pin" : "winner",
                         document_text(row, "device") ?: document_text(row, "arch") ?: "that device",
                         document_text(row, "precision"),
                         json_object_get(row, "shape") ? " at that shape" : "");
    json_object_set(task->input, "row", json_object_get(active, "row"));
    return append(disk, task);
}

int method_unpin(struct call *call, struct fault *fault)
{
    const enum origin origin =
        arguments_flag(call->arguments, ARG_WINNER, false) ? ORIGIN_TUNED : ORIGIN_PINNED;
    struct answer subject;
    struct query query;
    json_t *row;

    if (read_subject(call, &query, &subject, fault) < 0)
        return -1;
    row = overrides_row(&subject.target.identity, origin, subject.precision, &query.shape);
    return disk_serve(&call->daemon->disk, call, remove_active,
                      overrides_entry("remove", origin, subject.kernel->name, row, call->user->uid),
                      fault);
}

static int restore(struct disk_thread *disk, struct disk_task *task)
{
    if (overrides_recall(&disk->state.store, document_integer(task->input, "restores"), task->input,
                         &task->fault) < 0)
        return -1;
    return append(disk, task);
}

int method_revert(struct call *call, struct fault *fault)
{
    json_t *entry = overrides_entry("revert", ORIGIN_TUNED, "", json_object(), call->user->uid);

    json_object_set_new(entry, "restores", json_integer(call->arguments->of[ARG_ENTRY]->via.i64));
    return disk_serve(&call->daemon->disk, call, restore, entry, fault);
}
