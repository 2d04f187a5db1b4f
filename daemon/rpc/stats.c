#include "daemon/rpc/stats.h"

#include <stdlib.h>
#include <string.h>

enum {
    WAYS = 4, /* the slots that one key may take */
};

static struct fallback *find_slot(struct stats *stats, map_key key)
{
    struct fallback *set = &stats->fallbacks[key % (STATS_FALLBACKS / WAYS) * WAYS], *rarest = set;

    for (struct fallback *slot = set; slot < set + WAYS; slot++) {
        if (slot->key == key)
            return slot;
        if (slot->count < rarest->count)
            rarest = slot;
    }
    return rarest;
}

bool stats_count_repeat(struct stats *stats, struct lookup_tally tally)
{
    struct fallback *slot = find_slot(stats, tally.fallback_key);
    const bool is_listed = slot->key == tally.fallback_key;

    if (tally.match > MATCH_ARCH && !is_listed)
        return false;
    stats->lookups[tally.match]++;
    if (tally.match > MATCH_ARCH) {
        slot->match = tally.match;
        slot->count++;
    } else if (is_listed) { /* it has been tuned or imported since */
        slot->key = slot->count = 0;
    }
    return true;
}

struct lookup_tally stats_count_lookup(struct stats *stats, const struct answer *answer)
{
    const struct identity *device = &answer->target.identity;
    const map_key who = device->name_key ?: device->arch_key ?: device->vendor_key;
    const struct lookup_tally tally = {
        key_add_number(key_add_number(answer->kernel->key, who), answer->precision),
        answer->candidate->match,
    };

    if (!stats_count_repeat(stats, tally)) {
        struct fallback *slot = find_slot(stats, tally.fallback_key);

        *slot = (struct fallback){ .key = tally.fallback_key, .precision = answer->precision };
        strncpy(slot->kernel, answer->kernel->name, sizeof(slot->kernel) - 1);
        strncpy(slot->device, device->name ?: device->arch ?: device->vendor ?: "(none)",
                sizeof(slot->device) - 1);
        stats_count_repeat(stats, tally);
    }
    return tally;
}

static int compare_counts(const void *left, const void *right)
{
    const struct fallback *a = *(const void *const *)left, *b = *(const void *const *)right;

    return (a->count < b->count) - (a->count > b->count);
}

static json_t *list_fallbacks(const struct stats *stats)
{
    const struct fallback *sorted[STATS_FALLBACKS];
    json_t *list = json_array();

    for (size_t i = 0; i < STATS_FALLBACKS; i++)
        sorted[i] = &stats->fallbacks[i];
    qsort(sorted, STATS_FALLBACKS, sizeof(*sorted), compare_counts);
    for (size_t i = 0; i < STATS_FALLBACKS && sorted[i]->count; i++)
        json_array_append_new(list, json_pack("{ss so ss ss sI}", "kernel", sorted[i]->kernel,
                                              "device", json_string_nocheck(sorted[i]->device),
                                              "precision", precision_name(sorted[i]->precision),
                                              "match", match_name(sorted[i]->match), "count",
                                              (json_int_t)sorted[i]->count));
    return list;
}

void stats_report(const struct stats *stats, json_t *status)
{
    json_t *lookups = json_object();

    for (enum match match = 0; match <= MATCH_DEFAULT; match++)
        json_object_set_new(lookups, match_name(match),
                            json_integer((json_int_t)stats->lookups[match]));
    json_object_update_new(
        status,
        json_pack("{sI sI sI sI sI so so}", "started", (json_int_t)stats->started, "requests",
                  (json_int_t)stats->requests, "errors", (json_int_t)stats->errors, "refusals",
                  (json_int_t)stats->refusals, "reloads", (json_int_t)stats->reloads, "lookups",
                  lookups, "fallbacks", list_fallbacks(stats)));
}
