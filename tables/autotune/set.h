/* Pins, bans and records that serve every user: the "triton" part of a table file, or the same from
 * the state database. Immutable once read. */
#pragma once

#include "tables/autotune/record.h"
#include "tables/autotune/rule.h"

/* All that a set has for one kernel on one device. */
struct triton_group {
    const char *device, *kernel;
    json_t *rules[TRITON_RULE_KINDS]; /* lists, in order of rank */
    struct triton_record **records;   /* in the file's order */
    size_t record_count;
};

struct triton_set {
    const char *path; /* of its table file, or NULL for the state database */
    struct triton_group **groups;
    size_t group_count, item_count;
    struct map by_subject;
    unsigned references; /* only one thread may change this */
};

/* Sets, highest rank first. */
struct triton_sets {
    const struct triton_set **items;
    size_t count;
    bool distrusts_files; /* their records and pins have not been checked on this node */
};

struct triton_set *triton_set_new(void);

/* Both take NULL. The last release frees it. */
struct triton_set *triton_set_hold(struct triton_set *set);
void triton_set_release(struct triton_set *set);

int triton_set_add_rule(struct triton_set *set, enum triton_rule_kind kind, json_t *rule,
                        struct fault *fault);
int triton_set_add_record(struct triton_set *set, json_t *json, struct fault *fault);

/* Reads an object with the lists "pins", "bans" and "records". */
int triton_set_add_json(struct triton_set *set, json_t *json, struct fault *fault);

static inline const struct triton_group *triton_set_find(const struct triton_set *set,
                                                         map_key subject)
{
    return map_get(&set->by_subject, subject);
}

/* Its pins and records choose nothing, though its bans and wrong configs hold. `set` may be NULL.
 */
static inline bool triton_set_is_distrusted(const struct triton_sets *sets,
                                            const struct triton_set *set)
{
    return sets->distrusts_files && set && set->path;
}
