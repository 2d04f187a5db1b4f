#include "tables/autotune/set.h"

#include <stdlib.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"

struct autotune_set *autotune_set_new(void)
{
    return autotune_set_hold(memory_new(1, sizeof(struct autotune_set)));
}

struct autotune_set *autotune_set_hold(struct autotune_set *set)
{
    if (set)
        set->references++;
    return set;
}

static void free_group(struct autotune_group *group)
{
    for (enum autotune_rule_kind kind = 0; kind < AUTOTUNE_RULE_KINDS; kind++)
        json_decref(group->rules[kind]);
    for (size_t i = 0; i < group->record_count; i++)
        autotune_record_free(group->records[i]);
    free(group->records);
    free(group);
}

void autotune_set_release(struct autotune_set *set)
{
    if (!set || --set->references > 0)
        return;
    for (size_t i = 0; i < set->group_count; i++)
        free_group(set->groups[i]);
    free(set->groups);
    map_free(&set->by_subject);
    free(set);
}

/* A new group borrows its names from `item`, which the caller adds to it. */
static struct autotune_group *group_for(struct autotune_set *set, const json_t *item)
{
    const char *device = document_text(item, "device"), *kernel = document_text(item, "kernel");
    const map_key subject = autotune_subject(device, kernel);
    struct autotune_group *group = map_get(&set->by_subject, subject);

    if (group)
        return group;
    group = memory_new(1, sizeof(*group));
    *group = (struct autotune_group){ device, kernel, .rules = { json_array(), json_array() } };
    map_put(&set->by_subject, subject, group);
    set->groups = memory_grow(set->groups, set->group_count, sizeof(struct autotune_group *));
    set->groups[set->group_count++] = group;
    return group;
}

int autotune_set_add_rule(struct autotune_set *set, enum autotune_rule_kind kind, json_t *rule,
                          struct fault *fault)
{
    size_t low = 0, high;
    json_t *rules;

    if (autotune_rule_check(rule, fault) < 0)
        return -1;
    rules = group_for(set, rule)->rules[kind];
    for (high = json_array_size(rules); low < high;) {
        const size_t middle = (low + high) / 2;

        if (autotune_rule_compare(json_array_get(rules, middle), rule) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    json_array_insert(rules, low, rule);
    set->item_count++;
    return 0;
}

int autotune_set_add_record(struct autotune_set *set, json_t *json, struct fault *fault)
{
    struct autotune_record *record;
    struct autotune_group *group;

    if (autotune_record_from_json(&record, json, fault) < 0)
        return -1;
    group = group_for(set, record->head);
    group->records =
        memory_grow(group->records, group->record_count, sizeof(struct autotune_record *));
    group->records[group->record_count++] = record;
    set->item_count++;
    return 0;
}

int autotune_set_add_rules(struct autotune_set *set, json_t *json, struct fault *fault)
{
    static const struct field fields[] = {
        { "pins", .types = FIELD_LIST },
        { "bans", .types = FIELD_LIST },
        { "records", .types = FIELD_LIST },
        { 0 },
    };
    json_t *item;
    size_t i;

    if (document_check_fields(json, fields, fault) < 0)
        return -1;
    for (enum autotune_rule_kind kind = 0; kind < AUTOTUNE_RULE_KINDS; kind++)
        json_array_foreach(json_object_get(json, autotune_rule_list_name(kind)), i, item)
            if (autotune_set_add_rule(set, kind, item, fault) < 0)
                return fault_wrap(fault, "%s %zu", autotune_rule_name(kind), i + 1);
    return 0;
}

const char *autotune_set_origin(const struct autotune_set *set)
{
    if (!set)
        return "own";
    return set->path ? "table" : "promoted";
}
