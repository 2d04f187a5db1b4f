/* The methods that describe the daemon and what it has loaded, and the one that reloads it. */
#include <stdlib.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/fleet/routine.h"
#include "daemon/methods/autotune_visible.h"
#include "daemon/methods/device_rows.h"
#include "daemon/methods/listing.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/usage.h"
#include "tables/base/host.h"
#include "tables/description/run_spec.h"

static json_t *introduce(const struct rpc *rpc)
{
    char node[HOST_NAME_BYTES];

    return json_pack("{ss ss ss si sI so}", "name", "paramd", "node", host_name(node), "version",
                     PARAMD_VERSION, "protocol", PROTOCOL_VERSION, "generation",
                     (json_int_t)rpc->server->generation.value, "user",
                     owner_to_json(rpc->user->name));
}

int method_hello(struct rpc *rpc, UNUSED struct fault *fault)
{
    struct daemon *daemon = rpc->daemon;
    struct peer *peer = rpc->peer;
    json_t *result = introduce(rpc);

    if (arguments_flag(rpc->arguments, ARG_COUNTER, false) && daemon->server.generation.fd >= 0)
        passing_give_counter(&peer->passing, daemon->server.generation.fd);
    object_integer(rpc->arguments->of[ARG_PROCESS], &peer->process);
    json_object_set_new(result, "admin", json_boolean(peer->is_admin));
    return rpc_reply(rpc, result);
}

static json_t *list_names(const char *const *names, size_t count)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(names[i]));
    return list;
}

static json_t *list_params(const struct kernel *kernel)
{
    const struct description *description = kernel->description;

    if (description)
        return list_names(description->variables, description->param_count);
    for (size_t i = 0; i < kernel->table_count; i++) {
        const struct row_group *group = kernel->tables[i]->groups;

        if (group)
            return list_names(group->first->params->names, group->first->params->count);
    }
    return json_array();
}

static json_t *describe_kernel(const struct kernel *kernel)
{
    const struct description *description = kernel->description;
    json_t *precisions = json_array();

    for (enum precision each = PRECISION_HALF; each < PRECISION_COUNT; each++)
        if (kernel->precisions & PRECISION_BIT(each))
            json_array_append_new(precisions, json_string(precision_name(each)));
    return json_pack("{ss ss* ss* so so ss so sI sb sb sb}", "kernel", kernel->name, "routine",
                     kernel->routine, "summary", description ? description->summary : NULL,
                     "params", list_params(kernel), "precisions", precisions, "default_precision",
                     precision_name(kernel->default_precision), "shape",
                     list_names(kernel->axes.names, kernel->axes.count), "rows",
                     (json_int_t)kernel->row_count, "has_space", kernel->space != NULL, "runnable",
                     description && description->run, "tunable",
                     description && run_spec_is_tunable(description->run));
}

int method_kernels(struct rpc *rpc, UNUSED struct fault *fault)
{
    const struct catalog *catalog = &rpc->daemon->snapshot->catalog;
    json_t *kernels = json_array();

    for (size_t i = 0; i < catalog->kernel_count; i++)
        json_array_append_new(kernels, describe_kernel(catalog->kernels[i]));
    return rpc_reply(
        rpc, json_pack("{so so*}", "kernels", kernels, "triton", autotune_visible_kernels(rpc)));
}

static json_t *describe_hardware(const struct daemon *daemon)
{
    json_t *result = json_pack("{s[] s{} s{}}", "devices", "backends", "libraries");
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");

    json_object_update(result, daemon->snapshot->catalog.node.hardware);
    if (visible)
        json_object_set_new(result, "cuda_visible_devices", json_string(visible));
    json_object_set_new(result, "probing", json_boolean(daemon->probe.is_running));
    return result;
}

int method_devices(struct rpc *rpc, struct fault *fault)
{
    const struct probe *probe = &rpc->daemon->probe;
    const bool needs_latest = arguments_flag(rpc->arguments, ARG_PROBE, true);

    if ((needs_latest ? probe_await(probe, fault) : probe_await_first(probe, fault)) < 0)
        return -1;
    return rpc_reply(rpc, describe_hardware(rpc->daemon));
}

static json_t *describe_status(const struct rpc *rpc)
{
    struct daemon *daemon = rpc->daemon;
    json_t *status = introduce(rpc);

    json_object_update_new(
        status,
        json_pack("{si so sI so}", "pid", getpid(), "socket",
                  json_string_nocheck(daemon->listeners.items[0].address.sun_path), "connections",
                  (json_int_t)daemon->server.users.held[RESOURCE_CONNECTIONS], "jobs",
                  jobs_list(&daemon->jobs, false)));
    json_object_set_new(status, "cache", ledger_describe(&daemon->lanes.cache.ledger));
    json_object_set_new(status, "fleet", fleet_describe(&daemon->fleet));
    json_object_set(status, "holds", daemon->jobs.holds);
    json_object_set_new(status, "triton", autotune_visible_totals(daemon));
    json_object_update(status, daemon->snapshot->report);
    json_object_update_new(status, describe_hardware(daemon));
    stats_report(&daemon->server.stats, status);
    return status;
}

/* If the usage cannot be read, the status has no "usage", and its "state" says why. */
static int summarise_usage(struct disk_thread *disk, struct disk_task *task)
{
    json_t *summary;

    state_check(&disk->state);
    if (!disk->state.store.is_locked &&
        usage_summarise(disk, task->input, &summary, &task->fault) == 0)
        json_object_set_new(task->input, "usage", summary);
    return json_object_set_new(task->input, "device_rows",
                               device_rows_count(&disk->latest->catalog));
}

static void reply_with_usage(struct disk_task *task)
{
    json_auto_t *status = describe_status(task->rpc);

    json_object_set(status, "usage", json_object_get(task->input, "usage"));
    json_object_set(status, "device_rows", json_object_get(task->input, "device_rows"));
    rpc_finish(task->rpc, status);
    task->rpc = NULL;
}

/* A status is needed most when the disk or the queue is stuck, so then it goes without usage. */
int method_status(struct rpc *rpc, struct fault *fault)
{
    struct disk_thread *disk = &rpc->daemon->disk;
    struct disk_task *task = NULL;

    /* A health check must not wait for the turns of many users' listings. */
    rpc->only_reads = !rpc->user->may_use_reserve;
    if (arguments_flag(rpc->arguments, ARG_USAGE, false) && !disk_is_held_up(disk))
        task = disk_answer(rpc, summarise_usage, listing_own_usage(rpc), fault);
    if (!task)
        return rpc_reply(rpc, describe_status(rpc));
    task->done = reply_with_usage;
    disk_submit(disk, task);
    return 0;
}

int method_reload(struct rpc *rpc, struct fault *fault)
{
    struct rpc *deferred = rpc_defer(rpc, fault);

    if (!deferred)
        return -1;
    reload_everything(&rpc->daemon->reload, deferred);
    if (arguments_flag(rpc->arguments, ARG_PROBE, true))
        probe_run(&rpc->daemon->probe);
    return 0;
}
