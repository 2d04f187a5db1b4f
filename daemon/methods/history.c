/* The methods that read the state database. */
#include "daemon/daemon.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/overrides.h"
#include "daemon/state/verdicts.h"
#include "tables/base/document.h"

/* An entry keeps its device and precision in a row. A run is its own. */
static bool is_wanted(const struct query *wanted, const json_t *item, const json_t *row)
{
    const char *precision = document_text(row, "precision") ?: "";
    struct identity device = { .name = document_text(row, "device"),
                               .arch = document_text(row, "arch") };

    identity_derive(&device);
    if (wanted->kernel &&
        names_kernel_key(wanted->kernel) != names_kernel_key(document_text(item, "kernel") ?: ""))
        return false;
    if (wanted->precision && strcmp(precision_name(wanted->precision), precision) != 0)
        return false;
    if (wanted->device.name)
        return device.name_key == wanted->device.name_key;
    return !wanted->device.arch || device.arch_key == wanted->device.arch_key;
}

static json_t *keep_wanted(const struct query *wanted, const json_t *items)
{
    json_t *kept = json_array(), *item;
    size_t i;

    json_array_foreach(items, i, item)
        if (is_wanted(wanted, item, json_object_get(item, "row") ?: item))
            json_array_append(kept, item);
    return kept;
}

static int read_history(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *runs = NULL;

    if (runs_list(&disk->state.store, &runs, &task->fault) < 0)
        return -1;
    task->result = json_pack("{so so}", "entries", keep_wanted(task->query, disk->state.overrides),
                             "runs", keep_wanted(task->query, runs));
    return 0;
}

int method_history(struct call *call, struct fault *fault)
{
    const struct catalog *catalog = &call->daemon->snapshot->catalog;
    struct target target = { 0 };
    const struct kernel *kernel = NULL, *mistaken;
    struct query query;
    struct disk_task *task;

    if (query_read(call, &query, fault) < 0 ||
        (query.kernel && catalog_find_kernel(catalog, query.kernel, &kernel, fault) < 0) ||
        (query.device.name && identify(catalog, &query.device, &target, fault) < 0))
        return -1;
    if (target.is_unknown && catalog_find_kernel(catalog, query.device.name, &mistaken, fault) == 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "%s is a kernel; name a device first",
                         mistaken->name);
    query.kernel = kernel ? kernel->name : NULL;
    query.device = target.identity;
    task = disk_answer(call, read_history, NULL, fault);
    if (!task)
        return -1;
    task->query = query_keep(&query, &task->arena);
    disk_submit(&call->daemon->disk, task);
    return 0;
}

static int read_trials(struct disk_thread *disk, struct disk_task *task)
{
    json_t *trials;

    if (runs_list_trials(&disk->state.store, document_integer(task->input, "job"), &trials,
                         &task->fault) < 0)
        return -1;
    task->result = json_pack("{so}", "trials", trials);
    return 0;
}

int method_trials(struct call *call, struct fault *fault)
{
    return disk_serve(&call->daemon->disk, call, read_trials,
                      json_pack("{sI}", "job", (json_int_t)call->arguments->of[ARG_JOB]->via.i64),
                      fault);
}

/* What this node withholds must not spread to others. Returns how many that is. */
static json_int_t set_aside_failed(const struct catalog *catalog, json_t *log)
{
    json_int_t count = 0;
    json_t *entry;
    size_t i;

    json_array_foreach(log, i, entry) {
        const json_t *row = json_object_get(entry, "row");

        if (json_is_true(json_object_get(entry, "active")) &&
            verdicts_has_failed(catalog, document_text(row, "device"),
                                document_text(entry, "kernel"), document_text(row, "precision"),
                                json_object_get(row, "params"))) {
            json_object_set_new(entry, "active", json_false());
            count++;
        }
    }
    return count;
}

static int export_overrides(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *log = NULL;
    json_int_t failed;
    json_t *tables;

    if (overrides_read(&disk->state.store, &log, &task->fault) < 0)
        return -1;
    failed = set_aside_failed(&disk->latest->catalog, log);
    tables = json_array();
    overrides_add_tables(log, ORIGIN_PINNED, tables);
    overrides_add_tables(log, ORIGIN_TUNED, tables);
    task->result = json_pack("{si so s{sI}}", "format", TABLE_FORMAT, "tables", tables, "about",
                             "failed", failed);
    return 0;
}

int method_export(struct call *call, struct fault *fault)
{
    return disk_serve(&call->daemon->disk, call, export_overrides, NULL, fault);
}
