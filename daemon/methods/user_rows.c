/* Keeping and forgetting what users found with their own workers. Nobody checks what they
 * claim, since it reaches only their own programs, and under the node's rules. */
#include "daemon/methods/user_rows.h"

#include "daemon/daemon.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/user_rows.h"
#include "tables/formats/rows.h"

static int save(struct disk_thread *disk, struct disk_task *task, const json_t *entries)
{
    if (user_rows_write(&disk->sources.user_rows, document_text(task->input, "owner"), entries,
                        &task->fault) < 0)
        return -1;
    disk->has_changes |= user_rows_scan(&disk->sources.user_rows, false);
    return 0;
}

static bool share_a_slot(const json_t *entry, const json_t *other)
{
    const json_t *row = json_object_get(entry, "row"), *other_row = json_object_get(other, "row");
    AUTO_FREE char *slot = rows_slot_key(row, rows_place_fields);
    AUTO_FREE char *other_slot = rows_slot_key(other_row, rows_place_fields);

    return document_has_text(entry, "kernel", document_text(other, "kernel")) &&
           json_equal(json_object_get(row, "params"), json_object_get(other_row, "params")) &&
           strcmp(slot, other_slot) == 0;
}

static int keep(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *entries = json_array();

    if (user_rows_read(&disk->sources.user_rows, document_text(task->input, "owner"), entries,
                       entries, &task->fault) < 0)
        return -1;
    for (size_t i = json_array_size(entries); i-- > 0;) {
        const json_t *old = json_array_get(entries, i);

        if (!share_a_slot(old, task->input))
            continue;
        rows_inherit_evidence(json_object_get(task->input, "row"), json_object_get(old, "row"));
        json_array_remove(entries, i);
    }
    json_array_append(entries, task->input);
    if (save(disk, task, entries) < 0)
        return -1;
    task->result = json_pack("{sI}", "rows", (json_int_t)json_array_size(entries));
    return 0;
}

/* The row comes as JSON text, since its evidence has more keys than a request's map may. */
int method_keep(struct rpc *rpc, struct fault *fault)
{
    const char *text = object_text(rpc->arguments->of[ARG_ROW]);
    json_auto_t *row = NULL;
    const struct kernel *kernel;

    if (user_is_guest(rpc->user))
        return fault_set(fault, FAULT_DENIED, "a guest can keep nothing");
    if (catalog_find_kernel(&rpc->daemon->snapshot->catalog,
                            object_text(rpc->arguments->of[ARG_KERNEL]), &kernel, fault) < 0 ||
        document_parse(text, strlen(text), &row, fault) < 0)
        return -1;
    if (!json_object_get(row, "device") ||
        !json_object_get(row, "evidence") == !json_object_get(row, "reason"))
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "the row needs a \"device\", and either \"evidence\" or a \"reason\"");
    if (json_object_get(row, "reason"))
        json_object_set_new(row, "kernel", json_string(kernel->name));
    else
        json_object_set_new(rows_map_at(row, "about"), "source",
                            json_sprintf("tuning by user %s", rpc->user->name));
    return disk_serve(&rpc->daemon->disk, rpc, keep,
                      json_pack("{ss ss so}", "owner", rpc->user->owner, "kernel", kernel->name,
                                "row", json_deep_copy(row)),
                      fault);
}

int user_rows_read_filter(const struct rpc *rpc, json_t **filter, struct fault *fault)
{
    const struct catalog *catalog = &rpc->daemon->snapshot->catalog;
    const struct kernel *kernel = NULL;
    struct target target;
    struct query query;
    struct fault ignored;

    *filter = NULL;
    if (query_read(rpc, &query, fault) < 0)
        return -1;
    if (query.kernel && catalog_find_kernel(catalog, query.kernel, &kernel, &ignored) < 0)
        kernel = NULL;
    if (rpc->arguments->of[ARG_KEY] || (query.kernel && !kernel))
        return 0;
    if (query.device.name && identify(catalog, &query.device, &target, &ignored) == 0)
        query.device.name = target.identity.name ?: query.device.name;
    *filter =
        json_pack("{ss so* ss*}", "owner", rpc->user->owner, "device",
                  json_string_nocheck(query.device.name), "kernel", kernel ? kernel->name : NULL);
    return 0;
}

/* Rows that were measured together go together. */
static bool is_within(const json_t *entry, const json_t *filter)
{
    const char *device = document_text(filter, "device"), *kernel = document_text(filter, "kernel");
    const json_t *row = json_object_get(entry, "row");

    if (device && names_device_key(device) != names_device_key(document_text(row, "device")))
        return false;
    return !kernel || document_has_text(entry, "kernel", kernel) ||
           json_object_get(json_object_get(json_object_get(row, "evidence"), "with"), kernel);
}

int user_rows_forget(struct disk_thread *disk, struct disk_task *task)
{
    const json_t *filter = task->input;
    const bool is_all = !json_object_get(filter, "device") && !json_object_get(filter, "kernel");
    json_auto_t *entries = json_array();
    json_int_t count = 0;

    /* A damaged file can be forgotten only as a whole. */
    if (user_rows_read(&disk->sources.user_rows, document_text(filter, "owner"), entries, entries,
                       &task->fault) < 0 &&
        !is_all)
        return -1;
    for (size_t i = json_array_size(entries); i-- > 0;)
        if (is_within(json_array_get(entries, i), filter))
            count += json_array_remove(entries, i) == 0;
    if (count > 0)
        json_object_set_new(task->result, "rows", json_integer(count));
    return count > 0 || is_all ? save(disk, task, entries) : 0;
}
