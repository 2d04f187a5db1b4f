#include "tables/autotune/lookup.h"

#include "tables/autotune/launch_choose.h"
#include "tables/autotune/launch_evidence.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/values/owner.h"

enum {
    MAX_KEYS_LISTED = 8,
};

static json_t *key_of(const json_t *json)
{
    return json_object_get(json, "key");
}

static bool is_selected(const struct autotune_lookup *lookup, const json_t *head, bool of_launches)
{
    return autotune_is_launch(head) == of_launches && (!of_launches || launch_sizes(head)) &&
           autotune_is_within(head, lookup->filter);
}

/* A key that matches exactly is preferred. Otherwise there would be no way to ask for a key that is
 * a part of another. */
static bool has_exact_key(const struct autotune_lookup *lookup, bool of_launches)
{
    for (size_t i = 0; i < lookup->record_count; i++) {
        const json_t *head = lookup->records[i].record->head;

        if (is_selected(lookup, head, of_launches) &&
            json_equal(key_of(head), key_of(lookup->filter)))
            return true;
    }
    return false;
}

static int refuse_ambiguous(const struct autotune_lookup *lookup, const json_t *keys,
                            struct fault *fault)
{
    fault_describe(fault, FAULT_AMBIGUOUS, "%.200s has %zu such keys; give more of one, as --key:",
                   document_text(lookup->filter, "kernel"), json_array_size(keys));
    for (size_t i = 0; i < json_array_size(keys) && i < MAX_KEYS_LISTED; i++) {
        AUTO_FREE char *text = typed_values_format(json_array_get(keys, i));

        fault_append(fault, "%s %s", i ? ";" : "", *text ? text : "(empty)");
    }
    return -1;
}

/* `*newest` is NULL if the filter selects no record. */
static int select_newest(const struct autotune_lookup *lookup, bool of_launches,
                         const struct autotune_record **newest, struct fault *fault)
{
    const bool is_exact = has_exact_key(lookup, of_launches);
    json_auto_t *keys = json_array();
    AUTO(map_free) struct map seen = { 0 };

    *newest = NULL;
    for (size_t i = 0; i < lookup->record_count; i++) {
        const struct autotune_record *record = lookup->records[i].record;
        json_t *key = key_of(record->head);

        if (!is_selected(lookup, record->head, of_launches) ||
            (is_exact && !json_equal(key, key_of(lookup->filter))))
            continue;
        if (!map_put(&seen, typed_values_key(key), key))
            json_array_append(keys, key);
        if (!*newest ||
            document_number(record->head, "time") > document_number((*newest)->head, "time"))
            *newest = record;
    }
    return json_array_size(keys) > 1 ? refuse_ambiguous(lookup, keys, fault) : 0;
}

static json_t *describe_source(const struct autotune_set *set, const json_t *item, const char *made)
{
    if (set && set->path)
        return json_string_nocheck(set->path);
    return json_sprintf("%s by user %s", made, owner_of(item).text);
}

/* Takes `source`. */
static json_t *new_result(const json_t *subject, json_t *config, const char *origin, json_t *source,
                          bool is_checked)
{
    json_t *params = json_object(), *labels = json_object(), *value;
    const char *name;

    json_object_foreach(config, name, value)
        json_object_set(json_is_integer(value) ? params : labels, name, value);
    return json_pack("{ss ss ss so so so ss ss so ss ss* ss*}", "kernel",
                     document_text(subject, "kernel"), "device", document_text(subject, "device"),
                     "precision", document_text(subject, "precision") ?: "any", "key",
                     json_incref(key_of(subject)) ?: json_object(), "params", params, "labels",
                     labels, "match", "device", "origin", origin, "source", source, "verified",
                     is_checked ? "passed" : "unknown", "source_hash",
                     document_text(subject, "source"), "library_version",
                     document_text(subject, "library_version"));
}

static json_t *explain(const struct autotune_question *question,
                       const struct autotune_choice *choice)
{
    static const char *const standings[] = {
        [AUTOTUNE_ALLOWED] = "lost",
        [AUTOTUNE_BANNED] = "banned",
        [AUTOTUNE_FOUND_WRONG] = "wrong",
        [AUTOTUNE_NOT_PINNED] = "not pinned",
    };
    json_t *list = json_array();

    for (size_t i = 0; i < question->count; i++) {
        const struct autotune_outcome outcome = autotune_outcome_at(question, i);

        json_array_append_new(
            list,
            json_pack("{so ss ss so*}", "config", autotune_config(question->json, i), "outcome",
                      (int)i == choice->index ? "chosen" : standings[choice->standings[i]],
                      "verdict", autotune_verdict_name(outcome.verdict), "ms",
                      json_real(outcome.ms)));
    }
    return list;
}

/* The first pin whose scope `subject` is within, or NULL. */
static json_t *find_pin(const struct autotune_sets *shared, const json_t *subject,
                        const struct autotune_set **set)
{
    const map_key key = autotune_subject_of(subject);
    json_t *pin;
    size_t j;

    for (size_t i = 0; i < shared->count; i++) {
        const struct autotune_group *group = autotune_set_find(shared->items[i], key);

        *set = shared->items[i];
        if (!group || autotune_set_is_distrusted(shared, *set))
            continue;
        json_array_foreach(group->rules[AUTOTUNE_PIN], j, pin)
            if (autotune_is_within(subject, pin))
                return pin;
    }
    return NULL;
}

static json_t *list_warnings(const struct autotune_lookup *lookup,
                             const struct autotune_question *question,
                             const struct autotune_choice *choice)
{
    const struct autotune_set *set;
    const json_t *pin = find_pin(lookup->shared, question->json, &set);
    const char *note = document_text(question->json, "note");
    const bool is_disputed =
        autotune_outcome_at(question, (size_t)choice->index).verdict == AUTOTUNE_DISPUTED;
    json_auto_t *warnings = json_array();

    if (pin && pin != choice->pin) {
        AUTO_FREE char *text = typed_values_format(json_object_get(pin, "params"));

        json_array_append_new(
            warnings, json_sprintf("the pin %s matches no allowed config of the record", text));
    }
    if (choice->has_only_banned)
        json_array_append_new(warnings, json_string("every config is banned, so all are allowed"));
    if (choice->has_only_wrong)
        json_array_append_new(
            warnings, json_string("this config was found wrong, but no other one is allowed"));
    else if (!choice->is_checked)
        json_array_append_new(warnings,
                              json_sprintf("its outputs %s%s%s",
                                           is_disputed ? "are disputed" : "were not checked",
                                           note ? ": " : "", note ?: ""));
    return json_array_size(warnings) ? json_incref(warnings) : NULL;
}

static json_t *describe_choice(const struct autotune_lookup *lookup,
                               const struct autotune_question *question,
                               const struct autotune_choice *choice)
{
    json_auto_t *config = autotune_config(question->json, (size_t)choice->index);
    json_t *source = choice->is_pinned ? describe_source(choice->pin_set, choice->pin, "pin")
                                       : describe_source(choice->answer.set,
                                                         choice->answer.record->head, "tuned");
    json_t *result = new_result(question->json, config, autotune_choice_origin(choice), source,
                                choice->is_checked);

    json_object_set_new(result, "warnings", list_warnings(lookup, question, choice));
    if (lookup->explain)
        json_object_set_new(result, "considered", explain(question, choice));
    return result;
}

static const struct autotune_record *find_own(const struct autotune_lookup *lookup,
                                              map_key question)
{
    for (size_t i = 0; i < lookup->record_count; i++)
        if (!lookup->records[i].set && lookup->records[i].record->question == question)
            return lookup->records[i].record;
    return NULL;
}

/* NULL if a program with the configs of any of the question's records would have to tune. */
static json_t *answer_from_records(const struct autotune_lookup *lookup, map_key id)
{
    for (size_t i = 0; i < lookup->record_count; i++) {
        AUTO(autotune_question_free) struct autotune_question question = { 0 };
        struct autotune_choice choice;

        if (lookup->records[i].record->question != id)
            continue;
        autotune_record_question(lookup->records[i].record, &question);
        autotune_choose(lookup->shared, find_own(lookup, id), &question, &choice);
        if (choice.index >= 0)
            return describe_choice(lookup, &question, &choice);
    }
    return NULL;
}

static json_t *explain_launch(const struct launch_resolver *resolver,
                              const struct autotune_record *record, launch_setting chosen)
{
    json_t *list = json_array();

    for (size_t i = 0; i < record->launch.count; i++) {
        const struct launch_outcome outcome = launch_pool(resolver, record, i);
        const char *standing = launch_outcome_has_lost(&outcome) ? "lost" : "not chosen";

        if (outcome.setting == chosen)
            standing = "chosen";
        else if (launch_is_forbidden(resolver, record->head, &record->launch, outcome.setting))
            standing = "forbidden";
        json_array_append_new(
            list,
            json_pack("{so ss ss sf sf sf}", "config", launch_setting_to_json(outcome.setting),
                      "outcome", standing, "verdict", launch_verdict_name(outcome.verdict), "ms",
                      outcome.ms, "gain", outcome.gain, "worst", outcome.worst));
    }
    return list;
}

/* Where no setting won, the answer is the program's own. */
static json_t *describe_launch(const struct launch_choice *choice,
                               const struct autotune_record *record)
{
    const struct launch_outcome *outcome = &choice->outcome;
    json_auto_t *setting = launch_setting_to_json(outcome->setting ?: record->launch.own);
    json_t *result;

    if (choice->pin)
        result = new_result(record->head, setting, "pinned",
                            describe_source(choice->pin_set, choice->pin, "pin"), true);
    else if (choice->answer.record)
        result = new_result(record->head, setting, autotune_set_origin(choice->answer.set),
                            describe_source(choice->answer.set, record->head, "tuned"), true);
    else
        result = new_result(record->head, setting, "program", json_string("its own setting"), true);
    json_object_update_new(result, json_pack("{ss sf sf}", "verified",
                                             launch_verdict_name(outcome->verdict), "gain",
                                             outcome->gain ?: 1, "worst", outcome->worst ?: 1));
    return result;
}

static json_t *answer_from_launches(const struct autotune_lookup *lookup,
                                    const struct autotune_record *newest)
{
    AUTO(launch_resolver_free) struct launch_resolver resolver = { .shared = lookup->shared };
    const struct autotune_record *record;
    struct launch_choice choice;
    json_t *result;

    for (size_t i = 0; i < lookup->record_count; i++)
        launch_resolver_add(&resolver, lookup->records[i]);
    choice = launch_choose(&resolver, newest->question, false);
    record = choice.answer.record ?: newest;
    result = describe_launch(&choice, record);
    if (lookup->explain)
        json_object_set_new(result, "considered",
                            explain_launch(&resolver, record, choice.outcome.setting));
    return result;
}

static json_t *answer_from_pin(const struct autotune_lookup *lookup)
{
    const struct autotune_set *set;
    const json_t *pin = find_pin(lookup->shared, lookup->filter, &set);

    if (!pin)
        return NULL;
    return new_result(lookup->filter, json_object_get(pin, "params"), "pinned",
                      describe_source(set, pin, "pin"), false);
}

int autotune_lookup(const struct autotune_lookup *lookup, json_t **result, struct fault *fault)
{
    const struct autotune_record *newest;

    if (select_newest(lookup, false, &newest, fault) < 0 ||
        (!newest && select_newest(lookup, true, &newest, fault) < 0))
        return -1;
    if (!newest)
        *result = answer_from_pin(lookup);
    else if (autotune_record_is_launch(newest))
        *result = answer_from_launches(lookup, newest);
    else
        *result = answer_from_records(lookup, newest->question);
    if (*result)
        return 0;
    return fault_set(
        fault, FAULT_NO_MATCH, "%.300s on %.100s has %s; `paramctl history` lists its records",
        document_text(lookup->filter, "kernel"), document_text(lookup->filter, "device"),
        newest ? "no allowed config that ran" : "no such record that serves you");
}
