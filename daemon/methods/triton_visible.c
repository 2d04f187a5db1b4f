#include "daemon/methods/triton_visible.h"

#include <stdlib.h>

#include "daemon/daemon.h"
#include "tables/base/document.h"
#include "tables/formats/rows.h"

/* Each is parsed on the loop, and a kernel's records mostly have the same configs. */
enum {
    MOST_SAMPLED_RECORDS = 32,
};

static const struct owner *caller_of(const struct call *call)
{
    return own_records_owner(&call->daemon->disk.own, call->user->uid);
}

static void add_found(struct triton_found **list, size_t *count, struct triton_found found)
{
    *list = memory_grow(*list, *count, sizeof(found));
    (*list)[(*count)++] = found;
}

static void add_shared(struct triton_found **list, size_t *count, const struct call *call,
                       map_key subject)
{
    const struct triton_sets *shared = &call->daemon->snapshot->catalog.triton;

    for (size_t i = 0; i < shared->count; i++) {
        const struct triton_group *group = triton_set_find(shared->items[i], subject);

        for (size_t j = 0; group && j < group->record_count; j++)
            add_found(list, count, (struct triton_found){ group->records[j], shared->items[i] });
    }
}

static void add_own(struct triton_found **list, size_t *count, const struct owner *owner,
                    map_key subject)
{
    const struct own_record *own;

    TAILQ_FOREACH(own, &owner->records, link)
        if (own->record->subject == subject)
            add_found(list, count, (struct triton_found){ own->record, NULL });
}

struct triton_found *triton_visible_records(const struct call *call, map_key subject, size_t *count)
{
    const struct owner *caller = caller_of(call);
    struct triton_found *list = NULL;

    *count = 0;
    add_shared(&list, count, call, subject);
    if (caller)
        add_own(&list, count, caller, subject);
    return list;
}

static bool set_has(const struct triton_set *set, const char *device, const char *kernel)
{
    if (device)
        return triton_set_find(set, triton_subject(device, kernel));
    for (size_t i = 0; i < set->group_count; i++)
        if (strcmp(set->groups[i]->kernel, kernel) == 0)
            return true;
    return false;
}

static bool owner_has(const struct owner *owner, const json_t *filter)
{
    const struct own_record *own;

    TAILQ_FOREACH(own, &owner->records, link)
        if (triton_is_within(own->record->head, filter))
            return true;
    return false;
}

bool triton_visible_has(const struct call *call, const char *device, const char *kernel)
{
    const struct triton_sets *shared = &call->daemon->snapshot->catalog.triton;
    const struct owner *owner = call->daemon->disk.own.owners;
    const bool sees_all = owner && users_is_admin(&call->server->users, call->peer->fd);
    json_auto_t *filter = json_pack("{ss* ss}", "device", device, "kernel", kernel);

    for (size_t i = 0; i < shared->count; i++)
        if (set_has(shared->items[i], device, kernel))
            return true;
    for (; owner; owner = owner->next)
        if ((sees_all || owner->uid == call->user->uid) && owner_has(owner, filter))
            return true;
    return false;
}

static bool matches_a_config(const json_t *rule, const struct triton_record *record)
{
    bool matches[TRITON_MAX_CONFIGS], found = false;
    struct triton_question question;

    triton_record_question(record, &question);
    triton_rule_match(rule, &question, matches);
    for (size_t i = 0; i < question.count; i++)
        found |= matches[i];
    triton_question_free(&question);
    return found;
}

bool triton_visible_rule_misses(const struct call *call, const json_t *rule)
{
    const map_key subject =
        triton_subject(document_text(rule, "device"), document_text(rule, "kernel"));
    struct triton_found *list = NULL;
    size_t count = 0;
    bool matches = false;

    add_shared(&list, &count, call, subject);
    for (const struct owner *owner = call->daemon->disk.own.owners; owner; owner = owner->next)
        add_own(&list, &count, owner, subject);
    for (size_t i = 0; i < count && i < MOST_SAMPLED_RECORDS && !matches; i++)
        matches = matches_a_config(rule, list[i].record);
    free(list);
    return count > 0 && !matches;
}

static void add_count(json_t *kernels, const char *kernel, const char *field, size_t more)
{
    json_t *counts = json_object_get(kernels, kernel);

    if (!counts) {
        counts = json_pack("{ss si si si}", "kernel", kernel, "records", 0, "pins", 0, "bans", 0);
        json_object_set_new(kernels, kernel, counts);
    }
    json_integer_set(json_object_get(counts, field),
                     document_integer(counts, field) + (json_int_t)more);
}

static void count_set(json_t *kernels, const struct triton_set *set)
{
    for (size_t i = 0; i < set->group_count; i++) {
        const struct triton_group *group = set->groups[i];

        add_count(kernels, group->kernel, "records", group->record_count);
        for (enum triton_rule_kind kind = 0; kind < TRITON_RULE_KINDS; kind++)
            add_count(kernels, group->kernel, triton_rule_list_name(kind),
                      json_array_size(group->rules[kind]));
    }
}

json_t *triton_visible_kernels(const struct call *call)
{
    const struct triton_sets *shared = &call->daemon->snapshot->catalog.triton;
    const struct owner *caller = caller_of(call);
    json_auto_t *kernels = json_object();
    const struct own_record *own;
    const char **names;
    json_t *list;

    for (size_t i = 0; i < shared->count; i++)
        count_set(kernels, shared->items[i]);
    if (caller)
        TAILQ_FOREACH(own, &caller->records, link)
            add_count(kernels, document_text(own->record->head, "kernel"), "records", 1);
    if (json_object_size(kernels) == 0)
        return NULL;
    list = json_array();
    names = rows_sorted_keys(kernels);
    for (const char **name = names; *name; name++)
        json_array_append(list, json_object_get(kernels, *name));
    free(names);
    return list;
}
