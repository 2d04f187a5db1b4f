#include "tables/transfer/launch_merge.h"

#include "tables/autotune/launch_evidence.h"
#include "tables/base/memory.h"
#include "tables/base/packed.h"

static void add_objections(struct launch *pooled, json_t *json)
{
    AUTO(launch_free) struct launch launch;
    struct fault checked_before;

    launch_read(&launch, json, &checked_before);
    for (size_t i = 0; i < launch.count; i++)
        launch_outcome_worsen(launch_find_or_add(pooled, launch.outcomes[i].setting),
                              &launch.outcomes[i]);
}

static int compare_worst_first(const void *left, const void *right)
{
    const struct launch_outcome *a = left, *b = right;

    return (int)b->verdict - (int)a->verdict
               ?: launch_outcome_has_lost(b) - launch_outcome_has_lost(a)
               ?: (a->setting > b->setting) - (a->setting < b->setting);
}

json_t *launch_merge(json_t *base, const json_t *others, size_t *left_out)
{
    AUTO(launch_free) struct launch pooled;
    json_t *merged = json_copy(base);
    struct fault checked_before;

    launch_read(&pooled, base, &checked_before);
    for (size_t i = 0; i < json_array_size(others); i++) {
        json_auto_t *other = packed_open_valid(json_array_get(others, i));

        add_objections(&pooled, other);
    }
    if (pooled.count > LAUNCH_MAX_SETTINGS) {
        qsort(pooled.outcomes, pooled.count, sizeof(*pooled.outcomes), compare_worst_first);
        *left_out += pooled.count - LAUNCH_MAX_SETTINGS;
        pooled.count = LAUNCH_MAX_SETTINGS;
    }
    launch_write(&pooled, merged);
    return merged;
}
