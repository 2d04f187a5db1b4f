/* An administrator's choices: pins and bans of rows, and going back to an earlier entry. */

#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/history.h"
#include "proto/json.h"
#include "tables/base/document.h"
#include "tables/base/host.h"
#include "tables/base/text.h"
#include "tables/description/space_labels.h"
#include "tables/formats/rows.h"
#include "tables/values/values.h"

static const char *devices_of(const json_t *row)
{
    static const char *const fields[] = { "device", "arch", "vendor", "type" };

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (document_text(row, fields[i]))
            return document_text(row, fields[i]);
    return "any device";
}

static void log_entry(const json_t *entry)
{
    const json_t *row = json_object_get(entry, "row");
    AUTO_FREE char *params = values_format_json(json_object_get(row, "params"));
    AUTO_FREE char *shape = values_format_json(json_object_get(row, "shape"));

    log_line(LOG_NOTICE, "entry %lld: user %lld: %s, for %s on %s in %s precision: %s%s%s",
             document_integer(entry, "id"), document_integer(entry, "user"),
             document_text(entry, "action"), document_text(entry, "kernel"), devices_of(row),
             document_text(row, "precision") ?: "any", params, *shape ? " at " : "", shape);
}

/* The reply is the last of the entries. */
static int append_all(struct disk_thread *disk, struct disk_task *task, json_t *entries)
{
    json_t *entry;
    size_t i;

    if (state_add_entries(&disk->state, entries, &task->fault) < 0)
        return -1;
    json_array_foreach(entries, i, entry)
        log_entry(entry);
    task->result = json_copy(json_array_get(entries, i - 1));
    overrides_summarise(task->result);
    return 0;
}

static int append(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *entries = json_pack("[O]", task->input);
    json_auto_t *bans = NULL;

    if (overrides_origin(task->input) == ORIGIN_BANNED)
        bans = active_list(&disk->state.active, ORIGIN_BANNED);
    if (json_array_size(bans) >= POLICY_MAX_REVOCATIONS)
        return fault_set(&task->fault, FAULT_INVALID,
                         "a node can have %d bans of rows; remove one, or ban by fewer values",
                         POLICY_MAX_REVOCATIONS);
    return append_all(disk, task, entries);
}

static int read_subject(const struct rpc *rpc, struct query *query, struct answer *subject,
                        struct fault *fault)
{
    const struct identity *device = &subject->target.identity;

    if (query_read_subject(rpc, query, subject, fault) < 0)
        return -1;
    if (query->device.name && text_is_blank(query->device.name))
        return fault_set(fault, FAULT_BAD_REQUEST, "the device's name is blank");
    if (!device->name && !device->arch && !device->vendor && !device->type)
        return fault_set(fault, FAULT_UNKNOWN_DEVICE, "no device is installed, so name one");
    return 0;
}

/* A pin that lookups would only withhold is refused. It is taken to be for the installed library,
 * unless the request names another. With neither, rules about old libraries are left to lookups. */
static int check_pin(const struct catalog *catalog, const struct query *query,
                     const struct answer *subject, const struct values *params, struct fault *fault)
{
    const struct installed *installed = subject->target.installed;
    const char *version =
        query->library_version ?: node_library_version(&catalog->node, subject->kernel->name);
    const struct conditions conditions = { subject->precision, &query->shape,
                                           installed ? installed->limits : (struct limits){ 0 },
                                           version ?: LIBRARY_NEWEST };
    const struct description *description = subject->kernel->description;
    const struct query for_job = { .library_version = query->library_version, .is_for_job = true };
    struct answer standing = *subject;

    if ((description && constraints_check(description, params, &conditions, fault) < 0) ||
        resolve_standing(catalog, &for_job, NULL, params, &standing, fault) < 0)
        return fault_wrap(fault, "not pinned");
    return 0;
}

int method_pin(struct rpc *rpc, struct fault *fault)
{
    const struct catalog *catalog = &rpc->daemon->snapshot->catalog;
    struct answer subject;
    struct values params;
    char node[HOST_NAME_BYTES];
    struct query query;
    json_t *row, *entry;

    /* The name may turn out to be an installed device's, whose limits then apply. */
    if (probe_await_first(&rpc->daemon->probe, fault) < 0)
        return -1;
    if (read_subject(rpc, &query, &subject, fault) < 0 ||
        query_read_params(rpc, &query, subject.kernel, &params, fault) < 0 ||
        check_pin(catalog, &query, &subject, &params, fault) < 0)
        return -1;
    row = overrides_row(&subject.target.identity, ORIGIN_PINNED, subject.precision, &query.shape);
    space_labels_write(description_space(subject.kernel->description), &params, row);
    json_object_set_new(row, "about",
                        json_pack("{ss so so* sI}", "origin", "pinned", "source",
                                  json_sprintf("pin by user %u", rpc->user->uid), "node",
                                  json_string(host_name(node)), "time", (json_int_t)time(NULL)));
    entry = overrides_entry("pin", ORIGIN_PINNED, subject.kernel->name, row, rpc->user->uid);
    json_object_set_new(entry, "device_known", json_boolean(!subject.target.is_unknown));
    return disk_serve(&rpc->daemon->disk, rpc, append, entry, fault);
}

static int refuse_missing(const json_t *removal, struct fault *fault)
{
    static const char *const nouns[] = {
        [ORIGIN_PINNED] = "pin", [ORIGIN_TUNED] = "winner", [ORIGIN_BANNED] = "such ban"
    };
    const json_t *row = json_object_get(removal, "row");

    if (document_text(removal, "revoked_by"))
        return fault_set(fault, FAULT_NOT_FOUND, "that ban is in %s; take it out of that file",
                         document_text(removal, "revoked_by"));
    return fault_set(fault, FAULT_NOT_FOUND,
                     "%s has no %s for %.100s in %s precision%s; `paramctl history` lists them",
                     document_text(removal, "kernel"), nouns[overrides_origin(removal)],
                     devices_of(row), document_text(row, "precision") ?: "any",
                     json_object_get(row, "shape") ? " at that shape" : "");
}

/* Each removal is an entry with the row that it removed, so that each can be reverted. */
static int remove_active(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *found = active_find(&disk->state.active, task->input), *removals = json_array();
    json_t *active;
    size_t i;

    /* Without a database, it is not known what there is. Saving then fails with the reason. */
    if (json_array_size(found) == 0)
        return disk->state.store.database ? refuse_missing(task->input, &task->fault)
                                          : append(disk, task);
    json_array_foreach(found, i, active) {
        json_t *removal = json_copy(task->input);

        json_object_set(removal, "row", json_object_get(active, "row"));
        json_array_append_new(removals, removal);
    }
    if (append_all(disk, task, removals) < 0)
        return -1;
    return json_object_set_new(task->result, "removed", json_integer((json_int_t)i));
}

int method_unpin(struct rpc *rpc, struct fault *fault)
{
    const enum origin origin =
        arguments_flag(rpc->arguments, ARG_WINNER, false) ? ORIGIN_TUNED : ORIGIN_PINNED;
    struct answer subject;
    struct query query;
    json_t *row;

    if (rpc->arguments->of[ARG_LIBRARY_VERSION])
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "unpin takes 'library_version' only for Triton kernels");
    if (read_subject(rpc, &query, &subject, fault) < 0)
        return -1;
    /* A winner was stored with what the driver said, and not with what the tables add to that. */
    if (origin == ORIGIN_TUNED && subject.target.installed)
        subject.target.identity = subject.target.installed->identity;
    row = overrides_row(&subject.target.identity, origin, subject.precision, &query.shape);
    return disk_serve(&rpc->daemon->disk, rpc, remove_active,
                      overrides_entry("remove", origin, subject.kernel->name, row, rpc->user->uid),
                      fault);
}

/* Copies the argument into the row. As in a pin, a macro's name stands for its parameter's. */
static void copy_values(const struct rpc *rpc, enum argument argument, const struct space *space,
                        json_t *row)
{
    const msgpack_object *map = rpc->arguments->of[argument];
    json_auto_t *given = map ? object_to_json(map) : NULL;
    const char *name;
    json_t *value;

    json_object_foreach(given, name, value) {
        const struct axis *axis = space_find(space, name);

        json_object_set(rows_map_at(row, argument_name(argument)), axis ? axis->name : name, value);
    }
}

static bool table_has_row_with(const struct table *table, const struct values *wanted)
{
    struct values params;

    for (const struct row_group *group = table->groups; group; group = group->next_in_table) {
        for (const struct row *row = group->first; row; row = row->next) {
            row_params(row, NULL, &params);
            if (values_contain(&params, wanted))
                return true;
        }
    }
    return false;
}

/* Whether any row, for whichever device or user, has these values. If none has, they may be
 * mistyped. */
static bool has_row_with(const struct snapshot *snapshot, const struct kernel *kernel,
                         const struct values *wanted)
{
    for (size_t i = 0; i < kernel->table_count; i++)
        if (table_has_row_with(kernel->tables[i], wanted))
            return true;
    for (size_t i = 0; i < snapshot->user_rows.capacity; i++) {
        const struct table_file *own = snapshot->user_rows.slots[i].value;

        for (size_t j = 0; own && j < own->table_count; j++)
            if (names_kernel_key(own->tables[j].kernel) == kernel->key &&
                table_has_row_with(&own->tables[j], wanted))
                return true;
    }
    return false;
}

/* Tells the administrator when a ban changes nothing, or its removal does not. */
static void note_effect(const struct snapshot *snapshot, const struct query *query,
                        const struct answer *subject, json_t *entry)
{
    const struct catalog *catalog = &snapshot->catalog;
    struct values params;
    const struct policy_row row = { subject->kernel->name, &subject->target.identity,
                                    query->precision, &params, NULL };
    struct fault ignored;

    if (values_from_json(&params, json_object_get(json_object_get(entry, "row"), "params"),
                         &ignored) < 0)
        return;
    json_object_set_new(entry, "misses",
                        json_boolean(!has_row_with(snapshot, subject->kernel, &params)));
    for (size_t i = 0; i < catalog->policy_file_count; i++) {
        const struct table_file *file = catalog->policy_files[i];

        if (file->origin == ORIGIN_TABLE && policy_find_revocation(&file->policy, &row))
            json_object_set_new(entry, "revoked_by", json_string_nocheck(file->path));
    }
}

/* Gives a new entry. Unlike a pin, a ban that names no precision is for all of them. */
static int read_ban(const struct rpc *rpc, const char *action, json_t **entry, struct fault *fault)
{
    struct answer subject;
    struct query query;
    json_t *row;

    if (rpc->arguments->of[ARG_SHAPE] || rpc->arguments->of[ARG_LIBRARY_VERSION])
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "a row is banned at every shape and library version, so give neither");
    if (probe_await_first(&rpc->daemon->probe, fault) < 0 ||
        read_subject(rpc, &query, &subject, fault) < 0)
        return -1;
    row = overrides_row(&subject.target.identity, ORIGIN_BANNED, query.precision, &query.shape);
    json_object_update_new(row,
                           json_pack("{ss s{} so}", "kernel", subject.kernel->name, "params",
                                     "reason", json_sprintf("ban by user %u", rpc->user->uid)));
    copy_values(rpc, ARG_PARAMS, subject.kernel->space, row);
    copy_values(rpc, ARG_LABELS, subject.kernel->space, row);
    *entry = overrides_entry(action, ORIGIN_BANNED, subject.kernel->name, row, rpc->user->uid);
    note_effect(rpc->daemon->snapshot, &query, &subject, *entry);
    return 0;
}

static int check_ban(const struct catalog *catalog, json_t *entry, struct fault *fault)
{
    struct revocation revocation = { 0 };
    AUTO(arena_free) struct arena arena = { 0 };
    int r = revocation_read(&revocation, json_object_get(entry, "row"), &arena, fault);

    if (r == 0)
        r = catalog_check_revocable(catalog, &revocation, fault);
    json_object_set_new(entry, "device_known",
                        json_boolean(identify_is_plausible(catalog, &revocation.devices)));
    if (r == 0)
        return 0;
    fault->code = FAULT_BAD_REQUEST;
    return fault_wrap(fault, "not banned");
}

int method_ban(struct rpc *rpc, struct fault *fault)
{
    json_auto_t *entry = NULL;

    if (read_ban(rpc, "ban", &entry, fault) < 0 ||
        check_ban(&rpc->daemon->snapshot->catalog, entry, fault) < 0)
        return -1;
    return disk_serve(&rpc->daemon->disk, rpc, append, json_incref(entry), fault);
}

int method_unban(struct rpc *rpc, struct fault *fault)
{
    json_t *entry;

    if (read_ban(rpc, "remove", &entry, fault) < 0)
        return -1;
    return disk_serve(&rpc->daemon->disk, rpc, remove_active, entry, fault);
}

static int restore(struct disk_thread *disk, struct disk_task *task)
{
    if (history_recall(&disk->state.store, document_integer(task->input, "restores"), task->input,
                       &task->fault) < 0)
        return -1;
    return append(disk, task);
}

int method_revert(struct rpc *rpc, struct fault *fault)
{
    json_t *entry = overrides_entry("revert", ORIGIN_TUNED, "", json_object(), rpc->user->uid);

    json_object_set_new(entry, "restores", json_integer(rpc->arguments->of[ARG_ENTRY]->via.i64));
    return disk_serve(&rpc->daemon->disk, rpc, restore, entry, fault);
}
