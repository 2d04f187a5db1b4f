/* `merged` holds the items by slot. Each slot is then settled alone, as a "place", which has the
 * "newest" item; the "choices" that nodes made, as {config's text: {"params", "nodes"}}; and for
 * records the "trials", as {config's text: {"params", "verdict", "ms"}}. Of launch
 * records, the one with the most samples counts as the newest. */
#include "tables/transfer/autotune_merge.h"

#include <math.h>
#include <string.h>

#include "tables/autotune/draft.h"
#include "tables/autotune/launch_evidence.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/base/packed.h"
#include "tables/formats/autotune_rows.h"
#include "tables/formats/rows.h"
#include "tables/transfer/launch_merge.h"

static bool is_newer(const json_t *item, const json_t *other)
{
    AUTO_FREE char *text = NULL, *other_text = NULL;

    if (other && document_integer(item, "samples") != document_integer(other, "samples"))
        return document_integer(item, "samples") > document_integer(other, "samples");
    if (!other || document_number(item, "time") != document_number(other, "time"))
        return !other || document_number(item, "time") > document_number(other, "time");
    text = memory_check(json_dumps(item, 0));
    other_text = memory_check(json_dumps(other, 0));
    return strcmp(text, other_text) < 0;
}

static json_t *entry_for(json_t *place, const char *field, json_t *config)
{
    AUTO_FREE char *text = typed_values_format(config);
    json_t *entry = rows_map_at(rows_map_at(place, field), text);

    if (!json_object_get(entry, "params"))
        json_object_set_new(entry, "params", rows_sorted_map(config));
    return entry;
}

static void add_choice(json_t *place, json_t *config, const json_t *item)
{
    json_object_set(rows_map_at(entry_for(place, "choices", config), "nodes"),
                    document_text(item, "node"), json_true());
}

/* Of two verdicts on one config, the one with the lower number is kept. */
static int precedence(enum autotune_verdict verdict)
{
    return verdict == AUTOTUNE_WRONG ? -1 : (int)verdict;
}

/* `known` maps configs to their trials, since making a config's text is slow. */
static json_t *trial_for(json_t *place, struct map *known, const json_t *item,
                         const struct autotune_outcome *outcome)
{
    const map_key key = key_add_number(KEY_START, outcome->config);

    if (!map_get(known, key)) {
        json_auto_t *config = autotune_config(item, outcome->index);

        map_put(known, key, entry_for(place, "trials", config));
    }
    return map_get(known, key);
}

static void add_outcome(json_t *trial, const struct autotune_outcome *outcome)
{
    const json_t *held_ms = json_object_get(trial, "ms");
    const int gap =
        json_object_get(trial, "verdict")
            ? precedence(outcome->verdict) - precedence(document_integer(trial, "verdict"))
            : -1;

    if (gap > 0 || (gap == 0 && json_is_real(held_ms) && outcome->ms >= json_real_value(held_ms)))
        return;
    json_object_set_new(trial, "verdict", json_integer(outcome->verdict));
    json_object_set_new(trial, "ms", isfinite(outcome->ms) ? json_real(outcome->ms) : json_null());
}

static void add_record(json_t *place, struct map *known, json_t *item)
{
    const struct autotune_outcome *winner;
    struct autotune_record *record;
    struct fault checked_before;

    if (autotune_record_from_json(&record, item, &checked_before) < 0)
        return;
    for (size_t i = 0; i < record->count; i++)
        add_outcome(trial_for(place, known, item, &record->outcomes[i]), &record->outcomes[i]);
    winner = autotune_record_winner(record);
    if (winner) {
        json_auto_t *config = autotune_config(item, winner->index);

        add_choice(place, config, item);
    }
    autotune_record_free(record);
}

/* A new map: the setting that a launch record chooses, which may be the program's own. */
static json_t *choice_of_launch(json_t *item)
{
    AUTO(launch_free) struct launch launch;
    const struct launch_outcome *winner;
    struct fault checked_before;

    launch_read(&launch, item, &checked_before);
    winner = launch_winner(&launch);
    return launch_setting_to_json(winner ? winner->setting : launch.own);
}

static void add_launch(json_t *place, json_t *item)
{
    json_auto_t *setting = choice_of_launch(item);

    add_choice(place, setting, item);
}

static json_t *place_of(const json_t *items)
{
    json_t *place = json_object();
    AUTO(map_free) struct map known = { 0 };

    for (size_t i = 0; i < json_array_size(items); i++) {
        json_auto_t *item = packed_open_valid(json_array_get(items, i));

        if (autotune_is_launch(item))
            add_launch(place, item);
        else if (json_object_get(item, "outcomes"))
            add_record(place, &known, item);
        else
            add_choice(place, json_object_get(item, "params"), item);
        if (is_newer(item, json_object_get(place, "newest")))
            json_object_set(place, "newest", item);
    }
    return place;
}

static bool is_wrong(const json_t *trial)
{
    return document_integer(trial, "verdict") == AUTOTUNE_WRONG;
}

/* The wrong ones go first, as a record can get full. */
static struct autotune_record *join_trials(const json_t *place)
{
    json_t *trials = json_object_get(place, "trials");
    AUTO_FREE const char **keys = rows_sorted_keys(trials);
    struct autotune_draft draft;

    autotune_draft_init(&draft);
    for (int takes_all = 0; takes_all <= 1; takes_all++) {
        for (const char **key = keys; *key; key++) {
            const json_t *trial = json_object_get(trials, *key);
            json_auto_t *outcome =
                json_pack("[sO]", autotune_verdict_name(document_integer(trial, "verdict")),
                          json_object_get(trial, "ms"));

            if (takes_all || is_wrong(trial))
                autotune_draft_add(&draft, json_object_get(trial, "params"), outcome);
        }
    }
    return autotune_draft_finish(&draft, json_object_get(place, "newest"));
}

static json_t *describe_choice(const json_t *place, const char *text)
{
    const json_t *choice = json_object_get(json_object_get(place, "choices"), text);
    json_t *nodes = rows_list_keys(json_object_get(choice, "nodes"));

    return json_pack(
        "{sO so so*}", "params", json_object_get(choice, "params"), "nodes", nodes, "wrong",
        is_wrong(json_object_get(json_object_get(place, "trials"), text)) ? json_true() : NULL);
}

/* `kept` is NULL if no config is left. */
static void add_conflict(json_t *place, json_t *kept, json_t *conflicts)
{
    static const char *const fields[] = { "kernel", "device", "precision",
                                          "key",    "source", "library_version" };
    AUTO_FREE const char **keys = rows_sorted_keys(json_object_get(place, "choices"));
    AUTO_FREE char *kept_text = kept ? typed_values_format(kept) : NULL;
    json_auto_t *conflict = json_object();

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set(conflict, fields[i],
                        json_object_get(json_object_get(place, "newest"), fields[i]));
    rows_map_at(conflict, "key");
    if (kept) {
        entry_for(place, "choices", kept); /* it may have been no node's winner */
        json_object_set_new(conflict, "kept", describe_choice(place, kept_text));
    }
    for (const char **key = keys; *key; key++)
        if (!kept_text || strcmp(*key, kept_text) != 0)
            json_array_append_new(rows_list_at(conflict, "dropped"), describe_choice(place, *key));
    if (json_object_get(conflict, "dropped"))
        json_array_append(conflicts, conflict);
}

/* Gives the item that stands for the place. */
static json_t *settle(json_t *place, json_t *conflicts, size_t *configs_left_out)
{
    json_t *newest = json_object_get(place, "newest"), *trials = json_object_get(place, "trials");
    struct autotune_record *record = trials ? join_trials(place) : NULL;
    json_auto_t *item = NULL, *summary = NULL;

    *configs_left_out += json_object_size(trials) - (record ? record->count : 0);
    if (!record) {
        add_conflict(place, json_object_get(newest, "params"), conflicts);
        return json_incref(newest);
    }
    item = autotune_record_to_json(record);
    summary = autotune_record_summarise(record, item);
    if (autotune_record_is_checked(record)) {
        json_object_del(item, "note");
        json_object_del(item, "rechecks");
    }
    add_conflict(place, json_object_get(summary, "winner"), conflicts);
    autotune_record_free(record);
    return autotune_rows_pack(item);
}

static bool has_launches(const json_t *place)
{
    return autotune_is_launch(json_object_get(place, "newest"));
}

static json_t *settle_launches(json_t *place, const json_t *items, json_t *conflicts,
                               size_t *configs_left_out)
{
    json_auto_t *item = launch_merge(json_object_get(place, "newest"), items, configs_left_out);
    json_auto_t *setting = choice_of_launch(item);

    add_conflict(place, setting, conflicts);
    return autotune_rows_pack(item);
}

static bool are_all_equal(const json_t *items)
{
    for (size_t i = 1; i < json_array_size(items); i++)
        if (!json_equal(json_array_get(items, 0), json_array_get(items, i)))
            return false;
    return true;
}

/* Leaves one item in the list. A record without rivals stays as it is. */
static void settle_slot(json_t *items, json_t *conflicts, size_t *configs_left_out)
{
    json_auto_t *place = NULL;
    json_t *kept = json_array_get(items, 0);

    if (packed_text(kept) && are_all_equal(items)) {
        json_incref(kept);
    } else {
        place = place_of(items);
        kept = has_launches(place) ? settle_launches(place, items, conflicts, configs_left_out)
                                   : settle(place, conflicts, configs_left_out);
    }
    json_array_clear(items);
    json_array_append_new(items, kept);
}

json_t *autotune_merge_finish(json_t *merged, json_t *conflicts, size_t *configs_left_out)
{
    for (const char *const *list = autotune_lists; *list; list++) {
        json_t *by_slot = json_object_get(merged, *list);
        AUTO_FREE const char **slots = rows_sorted_keys(by_slot);

        for (const char **slot = slots; *slot; slot++)
            settle_slot(json_object_get(by_slot, *slot), conflicts, configs_left_out);
    }
    return autotune_rows_from_slots(merged);
}

size_t autotune_merge_keep_wrong(json_t *items, json_t *earlier, size_t *configs_left_out)
{
    json_auto_t *place = NULL, *before = NULL;
    json_t *trials, *trial;
    const char *config;
    size_t count = 0;

    if (!earlier || json_equal(items, earlier))
        return 0;
    place = place_of(items);
    if (has_launches(place)) {
        json_auto_t *all = json_copy(items);

        json_array_extend(all, earlier);
        json_array_clear(items);
        json_array_append_new(items, settle_launches(place, all, NULL, configs_left_out));
        return 0;
    }
    before = place_of(earlier);
    trials = json_object_get(place, "trials");
    json_object_foreach(json_object_get(before, "trials"), config, trial) {
        if (is_wrong(trial) && !is_wrong(json_object_get(trials, config))) {
            json_object_set(trials, config, trial);
            count++;
        }
    }
    if (count > 0) {
        json_array_clear(items);
        json_array_append_new(items, settle(place, NULL, configs_left_out));
    }
    return count;
}
