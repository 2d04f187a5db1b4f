#include "daemon/state/active.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/log.h"
#include "daemon/state/weakest.h"
#include "tables/base/document.h"

static struct active_group *add_group(struct active *active, const json_t *entry, map_key key)
{
    struct active_group *group = memory_new(1, sizeof(*group));
    size_t place = active->group_count;

    group->origin = overrides_origin(entry);
    group->kernel = memory_printf("%s", document_text(entry, "kernel") ?: "");
    group->names_devices = document_text(json_object_get(entry, "row"), "device");
    map_put(&active->by_key, key, group);

    /* A row for an architecture must outrank one for a device that is named like it. */
    active->groups = memory_grow(active->groups, active->group_count++, sizeof(group));
    for (; place > 0 && !group->names_devices; place--)
        active->groups[place] = active->groups[place - 1];
    active->groups[place] = group;
    return group;
}

static struct active_group *group_of(struct active *active, const json_t *entry,
                                     const struct slot *slot)
{
    return map_get(&active->by_key, slot->group) ?: add_group(active, entry, slot->group);
}

static void append(struct active_group *group, const json_t *entry, const struct slot *slot)
{
    json_t *row = json_copy(json_object_get(entry, "row"));
    char *evidence = json_dumps(json_object_get(row, "evidence"), JSON_COMPACT);

    json_object_del(row, "evidence");
    group->entries =
        memory_check(reallocarray(group->entries, group->count + 1, sizeof(*group->entries)));
    group->entries[group->count++] = (struct active_entry){
        document_integer(entry, "id"), *slot, row, evidence, .is_arriving = true,
    };
    group->has_changes = true;
}

void active_add(struct active *active, const json_t *entry)
{
    const struct slot slot = overrides_slot(entry);

    append(group_of(active, entry, &slot), entry, &slot);
}

static void retire(struct active_group *group, struct active_entry *entry, json_t *retired_ids)
{
    entry->is_leaving = group->has_changes = true;
    json_array_append_new(retired_ids, json_integer(entry->id));
}

/* Retires one of the winners that stand beside `entry`, if it would be one too many. */
static void make_room(struct active_group *group, const json_t *entry, const struct slot *slot,
                      json_t *retired_ids)
{
    const json_t *newcomer = json_object_get(json_object_get(entry, "row"), "evidence");
    struct active_entry *rivals[OVERRIDES_MAX_WITH_EVIDENCE], *weakest;
    json_auto_t *evidence = json_array();
    size_t count = 0;

    for (size_t i = 0; i < group->count && count < COUNT_OF(rivals); i++) {
        struct active_entry *old = &group->entries[i];

        if (!old->is_leaving && old->slot.subject == slot->subject && old->slot.variant)
            rivals[count++] = old;
    }
    if (count < COUNT_OF(rivals))
        return;
    for (size_t i = 0; i < count; i++)
        json_array_append_new(evidence, json_loads(rivals[i]->evidence, 0, NULL) ?: json_null());
    weakest = rivals[weakest_find(evidence, newcomer)];
    log_line(LOG_NOTICE,
             "%s has %zu winners for one device; retiring entry %lld, which gains least",
             group->kernel, count, weakest->id);
    retire(group, weakest, retired_ids);
}

void active_apply(struct active *active, const json_t *entry, json_t *retired_ids)
{
    const struct slot slot = overrides_slot(entry);
    struct active_group *group = group_of(active, entry, &slot);

    for (size_t i = 0; i < group->count; i++)
        if (!group->entries[i].is_leaving && slot_key(&group->entries[i].slot) == slot_key(&slot))
            retire(group, &group->entries[i], retired_ids);
    if (overrides_is_removal(entry))
        return;
    if (slot.variant)
        make_room(group, entry, &slot, retired_ids);
    append(group, entry, &slot);
}

void active_remove_all(struct active *active)
{
    for (size_t i = 0; i < active->group_count; i++) {
        struct active_group *group = active->groups[i];

        for (size_t j = 0; j < group->count; j++)
            group->entries[j].is_leaving = group->has_changes = true;
    }
}

static json_t *whole_row(const struct active_entry *entry)
{
    json_t *row;

    if (!entry->evidence)
        return json_incref(entry->row);
    row = json_copy(entry->row);
    json_object_set_new(row, "evidence", json_loads(entry->evidence, 0, NULL));
    return row;
}

/* Entries become table files like any other, so the resolver has no case for them. Bans come with
 * an empty table, which keeps their kernel known for as long as they can be removed. */
static int build_file(struct table_file **file, enum origin origin, const char *kernel,
                      json_t *rows, struct fault *fault)
{
    json_auto_t *none = json_array();
    json_auto_t *document = json_pack(
        "{si s[{ss sO}] sO}", "format", TABLE_FORMAT, "tables", "kernel", kernel, "rows",
        origin == ORIGIN_BANNED ? none : rows, "revoked", origin == ORIGIN_BANNED ? rows : none);

    return table_file_from_json(file, document, "state.db", fault);
}

static int check_row(enum origin origin, const char *kernel, json_t *row, struct fault *fault)
{
    json_auto_t *rows = json_pack("[O]", row);
    struct table_file *file;

    if (build_file(&file, origin, kernel, rows, fault) < 0)
        return -1;
    table_file_free(file);
    return 0;
}

int active_check(const json_t *entry, struct fault *fault)
{
    if (overrides_is_removal(entry) ||
        check_row(overrides_origin(entry), document_text(entry, "kernel"),
                  json_object_get(entry, "row"), fault) == 0)
        return 0;
    fault->code = FAULT_INVALID;
    return fault_wrap(fault, "this row cannot be served");
}

/* `rows` are the group's, in order. One bad row must not take the others with it. */
static void drop_bad_rows(struct active_group *group, json_t *rows)
{
    struct fault fault;

    group->errors = json_array();
    for (size_t i = group->count; i-- > 0;) {
        if (check_row(group->origin, group->kernel, json_array_get(rows, i), &fault) == 0)
            continue;
        fault_add_context(&fault, "entry %lld is not served", group->entries[i].id);
        json_array_append_new(group->errors, json_string_nocheck(fault.message));
        json_array_remove(rows, i);
    }
}

static void rebuild(struct active *active, struct active_group *group)
{
    json_auto_t *rows = json_array();
    struct fault ignored;

    active->retired = memory_grow(active->retired, active->retired_count, sizeof(group->file));
    active->retired[active->retired_count++] = group->file;
    group->file = NULL;
    json_decref(group->errors);
    group->errors = NULL;
    for (size_t i = 0; i < group->count; i++)
        json_array_append_new(rows, whole_row(&group->entries[i]));
    if (group->count &&
        build_file(&group->file, group->origin, group->kernel, rows, &ignored) < 0) {
        drop_bad_rows(group, rows);
        build_file(&group->file, group->origin, group->kernel, rows, &ignored);
    }
    if (group->file)
        group->file->origin = group->origin;
}

static int compare_ids(const void *left, const void *right)
{
    const struct active_entry *a = left, *b = right;

    return (a->id > b->id) - (a->id < b->id);
}

static void settle_group(struct active_group *group, bool keep)
{
    size_t kept = 0;

    for (struct active_entry *entry = group->entries; entry < group->entries + group->count;
         entry++) {
        if (keep ? entry->is_leaving : entry->is_arriving) {
            json_decref(entry->row);
            free(entry->evidence);
        } else {
            entry->is_arriving = entry->is_leaving = false;
            group->entries[kept++] = *entry;
        }
    }
    group->count = kept;
    group->has_changes = false;
    qsort(group->entries, group->count, sizeof(*group->entries), compare_ids);
}

void active_settle(struct active *active, bool keep)
{
    for (size_t i = 0; i < active->group_count; i++) {
        if (!active->groups[i]->has_changes)
            continue;
        settle_group(active->groups[i], keep);
        if (keep)
            rebuild(active, active->groups[i]);
    }
}

void active_sweep(struct active *active)
{
    while (active->retired_count)
        table_file_free(active->retired[--active->retired_count]);
    free(active->retired);
    active->retired = NULL;
}

void active_free(struct active *active)
{
    active_remove_all(active);
    active_settle(active, true);
    active_sweep(active);
    for (size_t i = 0; i < active->group_count; i++) {
        free(active->groups[i]->kernel);
        free(active->groups[i]->entries);
        free(active->groups[i]);
    }
    free(active->groups);
    map_free(&active->by_key);
}

static json_t *describe(const struct active_group *group, const struct active_entry *entry)
{
    return json_pack("{sI ss so}", "id", entry->id, "kernel", group->kernel, "row",
                     whole_row(entry));
}

static int compare_described(const void *left, const void *right)
{
    const json_int_t a = document_integer(*(json_t *const *)left, "id");
    const json_int_t b = document_integer(*(json_t *const *)right, "id");

    return (a > b) - (a < b);
}

json_t *active_list(const struct active *active, enum origin origin)
{
    json_t *list = json_array();
    AUTO_FREE json_t **found = NULL;
    size_t count = 0;

    for (size_t i = 0; i < active->group_count; i++) {
        const struct active_group *group = active->groups[i];

        for (size_t j = 0; group->origin == origin && j < group->count; j++) {
            found = memory_grow(found, count, sizeof(json_t *));
            found[count++] = describe(group, &group->entries[j]);
        }
    }
    if (found)
        qsort(found, count, sizeof(json_t *), compare_described);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, found[i]);
    return list;
}

json_t *active_find(const struct active *active, const json_t *removal)
{
    const struct slot wanted = overrides_slot(removal);
    const struct active_group *group = map_get(&active->by_key, wanted.group);
    json_t *list = json_array();

    for (size_t i = 0; group && i < group->count; i++) {
        const struct slot *slot = &group->entries[i].slot;

        if (slot->subject == wanted.subject &&
            (slot->shape == wanted.shape || (slot->variant && !wanted.shape)))
            json_array_append_new(list, describe(group, &group->entries[i]));
    }
    return list;
}

struct map active_ids(const struct active *active)
{
    struct map ids = { 0 };

    for (size_t i = 0; i < active->group_count; i++)
        for (size_t j = 0; j < active->groups[i]->count; j++)
            map_put(&ids, (map_key)active->groups[i]->entries[j].id, active->groups[i]);
    return ids;
}
