#include "daemon/methods/autotune_visible.h"

#include "daemon/daemon.h"
#include "tables/base/document.h"
#include "tables/formats/rows.h"

/* Each is parsed on the loop, and a kernel's records mostly have the same configs. */
enum {
    MOST_SAMPLED_RECORDS = 32,
};

static const struct owner *caller_of(const struct rpc *rpc)
{
    return own_records_owner(&rpc->daemon->disk.own, rpc->user->owner);
}

static void add_found(struct autotune_found **list, size_t *count, struct autotune_found found)
{
    *list = memory_grow(*list, *count, sizeof(found));
    (*list)[(*count)++] = found;
}

static void add_shared(struct autotune_found **list, size_t *count, const struct rpc *rpc,
                       map_key subject)
{
    const struct autotune_sets *shared = &rpc->daemon->snapshot->catalog.autotune;

    for (size_t i = 0; i < shared->count; i++) {
        const struct autotune_group *group = autotune_set_find(shared->items[i], subject);

        for (size_t j = 0; group && j < group->record_count; j++)
            add_found(list, count, (struct autotune_found){ group->records[j], shared->items[i] });
    }
}

static void add_own(struct autotune_found **list, size_t *count, const struct owner *owner,
                    map_key subject)
{
    const struct own_record *own;

    TAILQ_FOREACH(own, &owner->records, link)
        if (own->record->subject == subject)
            add_found(list, count, (struct autotune_found){ own->record, NULL });
}

struct autotune_found *autotune_visible_records(const struct rpc *rpc, map_key subject,
                                                size_t *count)
{
    const struct owner *caller = caller_of(rpc);
    struct autotune_found *list = NULL;

    *count = 0;
    add_shared(&list, count, rpc, subject);
    if (caller)
        add_own(&list, count, caller, subject);
    return list;
}

static bool set_has(const struct autotune_set *set, const char *device, const char *kernel)
{
    if (device)
        return autotune_set_find(set, autotune_subject(device, kernel));
    for (size_t i = 0; i < set->group_count; i++)
        if (strcmp(set->groups[i]->kernel, kernel) == 0)
            return true;
    return false;
}

static bool owner_has(const struct owner *owner, const json_t *filter)
{
    const struct own_record *own;

    TAILQ_FOREACH(own, &owner->records, link)
        if (autotune_is_within(own->record->head, filter))
            return true;
    return false;
}

bool autotune_visible_has(const struct rpc *rpc, const char *device, const char *kernel)
{
    const struct autotune_sets *shared = &rpc->daemon->snapshot->catalog.autotune;
    const struct owner *caller = caller_of(rpc);
    json_auto_t *filter = json_pack("{ss* ss}", "device", device, "kernel", kernel);

    for (size_t i = 0; i < shared->count; i++)
        if (set_has(shared->items[i], device, kernel))
            return true;
    for (const struct owner *owner = rpc->daemon->disk.own.owners; owner; owner = owner->next)
        if ((rpc->peer->is_admin || owner == caller) && owner_has(owner, filter))
            return true;
    return false;
}

static bool matches_a_setting(const json_t *rule, const struct autotune_record *record)
{
    const json_t *key = json_object_get(record->head, "key");

    for (size_t i = 0; i < record->launch.count; i++)
        if (launch_setting_matches(record->launch.outcomes[i].setting, key, rule))
            return true;
    return launch_setting_matches(record->launch.own, key, rule);
}

static bool matches_a_config(const json_t *rule, const struct autotune_record *record)
{
    AUTO(autotune_question_free) struct autotune_question question = { 0 };
    bool matches[AUTOTUNE_MAX_CONFIGS];

    autotune_record_question(record, &question);
    autotune_rule_match(rule, &question, matches);
    for (size_t i = 0; i < question.count; i++)
        if (matches[i])
            return true;
    return false;
}

bool autotune_visible_rule_misses(const struct rpc *rpc, const json_t *rule)
{
    const map_key subject = autotune_subject_of(rule);
    AUTO_FREE struct autotune_found *list = NULL;
    size_t count = 0, sampled[2] = { 0 };

    add_shared(&list, &count, rpc, subject);
    for (const struct owner *owner = rpc->daemon->disk.own.owners; owner; owner = owner->next)
        add_own(&list, &count, owner, subject);
    for (size_t i = 0; i < count; i++) {
        const bool is_launch = autotune_record_is_launch(list[i].record);

        if (sampled[is_launch]++ < MOST_SAMPLED_RECORDS &&
            (is_launch ? matches_a_setting : matches_a_config)(rule, list[i].record))
            return false;
    }
    return count > 0;
}

static void add_count(json_t *kernels, const char *kernel, const char *field, size_t more)
{
    json_t *counts = json_object_get(kernels, kernel);

    if (!counts) {
        counts = json_pack("{ss si si si}", "kernel", kernel, "records", 0, "pins", 0, "bans", 0);
        json_object_set_new(kernels, kernel, counts);
    }
    document_add(counts, field, (json_int_t)more);
}

static void count_set(json_t *kernels, const struct autotune_set *set)
{
    for (size_t i = 0; i < set->group_count; i++) {
        const struct autotune_group *group = set->groups[i];

        add_count(kernels, group->kernel, "records", group->record_count);
        for (enum autotune_rule_kind kind = 0; kind < AUTOTUNE_RULE_KINDS; kind++)
            add_count(kernels, group->kernel, autotune_rule_list_name(kind),
                      json_array_size(group->rules[kind]));
    }
}

json_t *autotune_visible_kernels(const struct rpc *rpc)
{
    const struct autotune_sets *shared = &rpc->daemon->snapshot->catalog.autotune;
    const struct owner *caller = caller_of(rpc);
    json_auto_t *kernels = json_object();
    const struct own_record *own;
    AUTO_FREE const char **names = NULL;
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
    return list;
}

struct counts {
    json_int_t records, checked, disputed, wrong, launches;
};

static void count_record(struct counts *counts, const struct autotune_record *record)
{
    if (autotune_record_is_launch(record)) {
        counts->launches++;
        return;
    }
    counts->records++;
    counts->checked += autotune_record_is_checked(record);
    counts->disputed += autotune_record_is_disputed(record);
    counts->wrong += autotune_record_has(record, AUTOTUNE_WRONG);
}

static void count_records(struct counts *counts, const struct autotune_set *set)
{
    for (size_t i = 0; i < set->group_count; i++)
        for (size_t j = 0; j < set->groups[i]->record_count; j++)
            count_record(counts, set->groups[i]->records[j]);
}

json_t *autotune_visible_totals(const struct daemon *daemon)
{
    const struct autotune_sets *shared = &daemon->snapshot->catalog.autotune;
    struct counts counts = { 0 };
    const struct own_record *own;

    for (size_t i = 0; i < shared->count; i++)
        count_records(&counts, shared->items[i]);
    for (const struct owner *owner = daemon->disk.own.owners; owner; owner = owner->next)
        TAILQ_FOREACH(own, &owner->records, link)
            count_record(&counts, own->record);
    return json_pack(
        "{sI sI sI sI sI sI sI sI}", "records", counts.records, "launch_records", counts.launches,
        "unchecked", counts.records - counts.checked - counts.disputed, "disputed", counts.disputed,
        "wrong", counts.wrong, "served", (json_int_t)daemon->keys_served, "tuned",
        (json_int_t)daemon->keys_tuned, "evicted", (json_int_t)daemon->disk.own.evicted);
}
