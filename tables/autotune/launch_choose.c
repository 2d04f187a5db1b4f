#include "tables/autotune/launch_choose.h"

#include "tables/autotune/launch_evidence.h"
#include "tables/base/memory.h"

/* The choice among one record's settings. */
struct chooser {
    const struct launch_resolver *resolver;
    const struct autotune_record *record;
    bool allows_rounding;
};

static struct launch_band *band_for(struct launch_resolver *resolver, map_key id)
{
    struct launch_band *band = map_get(&resolver->by_id, id);

    if (band)
        return band;
    band = memory_new(1, sizeof(*band));
    map_put(&resolver->by_id, id, band);
    resolver->bands =
        memory_grow(resolver->bands, resolver->band_count, sizeof(struct launch_band *));
    resolver->bands[resolver->band_count++] = band;
    return band;
}

void launch_resolver_add(struct launch_resolver *resolver, struct autotune_found found)
{
    const struct launch *launch = &found.record->launch;
    struct launch_band *band;

    if (!autotune_record_is_launch(found.record))
        return;
    band = band_for(resolver, found.record->question);
    band->records = memory_grow(band->records, band->count, sizeof(found));
    band->records[band->count++] = found;
    for (size_t i = 0; i < launch->count; i++) {
        const map_key key = key_add_number(launch->source, launch->outcomes[i].setting);

        if (launch->outcomes[i].verdict >= LAUNCH_WRONG)
            map_put(&resolver->harmful, key, band);
        else if (launch->outcomes[i].verdict == LAUNCH_ROUNDED)
            map_put(&resolver->rounded, key, band);
    }
}

void launch_resolver_free(struct launch_resolver *resolver)
{
    for (size_t i = 0; i < resolver->band_count; i++) {
        free(resolver->bands[i]->records);
        free(resolver->bands[i]);
    }
    free(resolver->bands);
    map_free(&resolver->by_id);
    map_free(&resolver->harmful);
    map_free(&resolver->rounded);
}

static bool is_banned(const struct autotune_sets *shared, const json_t *json, map_key subject,
                      launch_setting setting)
{
    json_t *ban;
    size_t i;

    for (size_t set = 0; set < shared->count; set++)
        json_array_foreach(autotune_set_rules(shared->items[set], subject, AUTOTUNE_BAN), i, ban)
            if (autotune_is_within(json, ban) &&
                launch_setting_matches(setting, json_object_get(json, "key"), ban))
                return true;
    return false;
}

/* If a change to the own setting did harm, so may any setting that makes it and others too. */
static bool is_harmful(const struct launch_resolver *resolver, const struct launch *launch,
                       launch_setting setting)
{
    for (unsigned taken = 1; taken < LAUNCH_MIXES; taken++) {
        const launch_setting part = launch_setting_mix(launch->own, setting, taken);

        if (part != launch->own &&
            map_get(&resolver->harmful, key_add_number(launch->source, part)))
            return true;
    }
    return false;
}

bool launch_is_forbidden(const struct launch_resolver *resolver, const json_t *json,
                         const struct launch *launch, launch_setting setting)
{
    return is_harmful(resolver, launch, setting) ||
           is_banned(resolver->shared, json, launch->subject, setting);
}

struct launch_outcome launch_pool(const struct launch_resolver *resolver,
                                  const struct autotune_record *record, size_t index)
{
    const struct launch_band *band = map_get(&resolver->by_id, record->question);
    struct launch_outcome outcome = record->launch.outcomes[index];

    if (outcome.verdict == LAUNCH_PASSED &&
        map_get(&resolver->rounded, key_add_number(record->launch.source, outcome.setting)))
        outcome.verdict = LAUNCH_ROUNDED;
    for (size_t i = 0; band->count > 1 && i < band->count; i++) {
        const struct launch_outcome *other =
            launch_find(&band->records[i].record->launch, outcome.setting);

        if (other)
            launch_outcome_worsen(&outcome, other);
    }
    return outcome;
}

/* Only an administrator can rule out the program's own setting. */
static bool is_allowed(const struct chooser *chooser, const json_t *pin, launch_setting setting)
{
    const struct autotune_record *record = chooser->record;

    if (pin && !launch_setting_matches(setting, json_object_get(record->head, "key"), pin))
        return false;
    if (setting == record->launch.own)
        return !is_banned(chooser->resolver->shared, record->head, record->subject, setting);
    return !launch_is_forbidden(chooser->resolver, record->head, &record->launch, setting);
}

static bool is_better(const struct launch *launch, const struct launch_outcome *outcome,
                      const struct launch_outcome *other)
{
    if (launch_is_contender(launch, outcome) != launch_is_contender(launch, other))
        return launch_is_contender(launch, outcome);
    return !other->setting || outcome->gain > other->gain;
}

/* While the own setting is allowed, another has to be faster. Otherwise it only has to be right.
 * `best` stays zeroed for the own setting. False if the bans and `pin`, or NULL, allow nothing. */
static bool choose_among(const struct chooser *chooser, const json_t *pin,
                         struct launch_outcome *best)
{
    const struct launch *launch = &chooser->record->launch;
    const bool allows_own = is_allowed(chooser, pin, launch->own);

    for (size_t i = 0; i < launch->count; i++) {
        const struct launch_outcome outcome = launch_pool(chooser->resolver, chooser->record, i);

        if (outcome.setting != launch->own &&
            launch_outcome_is_right(&outcome, chooser->allows_rounding) &&
            (!allows_own || launch_is_faster(launch, &outcome)) &&
            is_better(launch, &outcome, best) && is_allowed(chooser, pin, outcome.setting))
            *best = outcome;
    }
    return allows_own || best->setting;
}

/* The first pin that allows anything decides. If none of the record's pins does, the own setting
 * stays. */
static void choose_in_record(const struct chooser *chooser, struct launch_choice *choice)
{
    const struct autotune_sets *shared = chooser->resolver->shared;
    bool has_pins = false;
    json_t *pin;
    size_t j;

    for (size_t i = 0; i < shared->count; i++) {
        const struct autotune_set *set = shared->items[i];

        if (autotune_set_is_distrusted(shared, set))
            continue;
        json_array_foreach(autotune_set_rules(set, chooser->record->subject, AUTOTUNE_PIN), j,
                           pin) {
            if (!autotune_is_within(chooser->record->head, pin))
                continue;
            has_pins = true;
            if (choose_among(chooser, pin, &choice->outcome)) {
                choice->pin = pin;
                choice->pin_set = set;
                return;
            }
        }
    }
    if (!has_pins)
        choose_among(chooser, NULL, &choice->outcome);
}

/* A user who tuned without rounding gets none from a shared record either. */
static bool allows_rounding(const struct launch_band *band, const struct autotune_record *record)
{
    const struct autotune_found *last = &band->records[band->count - 1];

    return record->launch.allows_rounding && (last->set || last->record->launch.allows_rounding);
}

struct launch_choice launch_choose(const struct launch_resolver *resolver, map_key id,
                                   bool assumes_rounding)
{
    const struct launch_band *band = map_get(&resolver->by_id, id);
    struct launch_choice choice = { 0 };

    for (size_t i = 0; band && i < band->count && !choice.answer.record; i++) {
        const struct autotune_record *record = band->records[i].record;

        if (!launch_sizes(record->head) ||
            autotune_set_is_distrusted(resolver->shared, band->records[i].set))
            continue;
        choose_in_record(&(struct chooser){ resolver, record,
                                            assumes_rounding || allows_rounding(band, record) },
                         &choice);
        if (choice.outcome.setting)
            choice.answer = band->records[i];
    }
    return choice;
}
