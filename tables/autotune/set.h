/* Pins, bans and records that serve every user: the "triton" part of a table file, or the same from
 * the state database. Immutable once read. */
#pragma once

#include "tables/autotune/record.h"
#include "tables/autotune/rule.h"

/* All that a set has for one kernel on one device. */
struct autotune_group {
    const char *device, *kernel;
    json_t *rules[AUTOTUNE_RULE_KINDS]; /* lists, in order of rank */
    struct autotune_record **records;   /* in the file's order */
    size_t record_count;
};

struct autotune_set {
    const char *path; /* of its table file, or NULL for the state database */
    struct autotune_group **groups;
    size_t group_count, item_count;
    struct map by_subject;
    unsigned references; /* only one thread may change this */
};

/* Sets, highest rank first. */
struct autotune_sets {
    const struct autotune_set **items;
    size_t count;
    bool distrusts_files; /* their records and pins have not been checked on this node */
};

struct autotune_set *autotune_set_new(void);

/* Both take NULL. The last release frees it. */
struct autotune_set *autotune_set_hold(struct autotune_set *set);
void autotune_set_release(struct autotune_set *set);

int autotune_set_add_rule(struct autotune_set *set, enum autotune_rule_kind kind, json_t *rule,
                          struct fault *fault);
int autotune_set_add_record(struct autotune_set *set, json_t *json, struct fault *fault);

/* Checks the fields of a table file's "triton", and adds its "pins" and "bans". */
int autotune_set_add_rules(struct autotune_set *set, json_t *json, struct fault *fault);

static inline const struct autotune_group *autotune_set_find(const struct autotune_set *set,
                                                             map_key subject)
{
    return map_get(&set->by_subject, subject);
}

/* NULL if there are none. */
static inline const json_t *autotune_set_rules(const struct autotune_set *set, map_key subject,
                                               enum autotune_rule_kind kind)
{
    const struct autotune_group *group = autotune_set_find(set, subject);

    return group ? group->rules[kind] : NULL;
}

/* Its pins and records choose nothing, though its bans and wrong configs hold. `set` may be NULL.
 */
static inline bool autotune_set_is_distrusted(const struct autotune_sets *sets,
                                              const struct autotune_set *set)
{
    return sets->distrusts_files && set && set->path;
}

/* Whose record it is: "promoted" or "table", and "own" for NULL. */
const char *autotune_set_origin(const struct autotune_set *set);
