#include "daemon/methods/autotune_counts.h"

struct counts {
    json_int_t records, checked, disputed, wrong;
};

static void count_record(struct counts *counts, const struct autotune_record *record)
{
    counts->records++;
    counts->checked += autotune_record_is_checked(record);
    counts->disputed += autotune_record_is_disputed(record);
    counts->wrong += autotune_record_has(record, AUTOTUNE_WRONG);
}

static void count_set(struct counts *counts, const struct autotune_set *set)
{
    for (size_t i = 0; i < set->group_count; i++)
        for (size_t j = 0; j < set->groups[i]->record_count; j++)
            count_record(counts, set->groups[i]->records[j]);
}

json_t *autotune_counts(const struct daemon *daemon)
{
    const struct autotune_sets *shared = &daemon->snapshot->catalog.autotune;
    struct counts counts = { 0 };
    const struct own_record *own;

    for (size_t i = 0; i < shared->count; i++)
        count_set(&counts, shared->items[i]);
    for (const struct owner *owner = daemon->disk.own.owners; owner; owner = owner->next)
        TAILQ_FOREACH(own, &owner->records, link)
            count_record(&counts, own->record);
    return json_pack("{sI sI sI sI sI sI sI}", "records", counts.records, "unchecked",
                     counts.records - counts.checked - counts.disputed, "disputed", counts.disputed,
                     "wrong", counts.wrong, "served", (json_int_t)daemon->keys_served, "tuned",
                     (json_int_t)daemon->keys_tuned, "evicted",
                     (json_int_t)daemon->disk.own.evicted);
}
