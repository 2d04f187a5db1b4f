#include "tables/autotune/choose.h"

#include <stdlib.h>

#include "tables/base/memory.h"

struct chooser {
    const struct autotune_sets *shared;
    const struct autotune_question *question;
    struct autotune_found *records; /* those for this question, in order of rank */
    size_t record_count;
    struct autotune_choice *choice;
};

static void add_record(struct chooser *chooser, const struct autotune_record *record,
                       const struct autotune_set *set)
{
    if (!record || record->question != chooser->question->id)
        return;
    chooser->records =
        memory_grow(chooser->records, chooser->record_count, sizeof(*chooser->records));
    chooser->records[chooser->record_count++] = (struct autotune_found){ record, set };
}

static void gather_records(struct chooser *chooser, const struct autotune_record *own)
{
    for (size_t i = 0; i < chooser->shared->count; i++) {
        const struct autotune_set *set = chooser->shared->items[i];
        const struct autotune_group *group = autotune_set_find(set, chooser->question->subject);

        for (size_t j = 0; group && j < group->record_count; j++)
            add_record(chooser, group->records[j], set);
    }
    add_record(chooser, own, NULL);
}

static bool was_found(const struct chooser *chooser, size_t index, enum autotune_verdict verdict)
{
    for (size_t i = 0; i < chooser->record_count; i++) {
        const struct autotune_outcome *outcome =
            autotune_record_find(chooser->records[i].record, chooser->question->configs[index]);

        if (outcome && outcome->verdict == verdict)
            return true;
    }
    return false;
}

/* NULL if there are none. */
static const json_t *rules_in(const struct chooser *chooser, size_t set,
                              enum autotune_rule_kind kind)
{
    return autotune_set_rules(chooser->shared->items[set], chooser->question->subject, kind);
}

static void apply_ban(struct chooser *chooser, const json_t *ban)
{
    bool matches[AUTOTUNE_MAX_CONFIGS];

    if (!autotune_is_within(chooser->question->json, ban))
        return;
    autotune_rule_match(ban, chooser->question, matches);
    for (size_t i = 0; i < chooser->question->count; i++)
        if (matches[i])
            chooser->choice->standings[i] = AUTOTUNE_BANNED;
}

/* The program has to run with something. So if no config is allowed, those with this standing are
 * allowed again, and the result is true. */
static bool readmit_if_none_left(struct chooser *chooser, enum autotune_standing standing)
{
    enum autotune_standing *standings = chooser->choice->standings;

    for (size_t i = 0; i < chooser->question->count; i++)
        if (standings[i] == AUTOTUNE_ALLOWED)
            return false;
    for (size_t i = 0; i < chooser->question->count; i++)
        if (standings[i] == standing)
            standings[i] = AUTOTUNE_ALLOWED;
    return true;
}

static void exclude_banned(struct chooser *chooser)
{
    json_t *ban;
    size_t i;

    for (size_t set = 0; set < chooser->shared->count; set++)
        json_array_foreach(rules_in(chooser, set, AUTOTUNE_BAN), i, ban)
            apply_ban(chooser, ban);
    chooser->choice->has_only_banned = readmit_if_none_left(chooser, AUTOTUNE_BANNED);
}

static void exclude_wrong(struct chooser *chooser)
{
    enum autotune_standing *standings = chooser->choice->standings;

    for (size_t i = 0; i < chooser->question->count; i++)
        if (standings[i] == AUTOTUNE_ALLOWED && was_found(chooser, i, AUTOTUNE_WRONG))
            standings[i] = AUTOTUNE_FOUND_WRONG;
    chooser->choice->has_only_wrong = readmit_if_none_left(chooser, AUTOTUNE_FOUND_WRONG);
}

/* False, and nothing changes, if the pin matches no allowed config. */
static bool apply_pin(struct chooser *chooser, const json_t *pin)
{
    struct autotune_choice *choice = chooser->choice;
    bool matches[AUTOTUNE_MAX_CONFIGS];
    size_t kept = 0, last = 0;

    if (!autotune_is_within(chooser->question->json, pin))
        return false;
    autotune_rule_match(pin, chooser->question, matches);
    for (size_t i = 0; i < chooser->question->count; i++) {
        if (matches[i] && choice->standings[i] == AUTOTUNE_ALLOWED) {
            kept++;
            last = i;
        }
    }
    if (kept == 0)
        return false;
    for (size_t i = 0; i < chooser->question->count; i++)
        if (!matches[i] && choice->standings[i] == AUTOTUNE_ALLOWED)
            choice->standings[i] = AUTOTUNE_NOT_PINNED;
    if (kept == 1) {
        choice->index = (int)last;
        choice->is_pinned = true;
        choice->is_checked = was_found(chooser, last, AUTOTUNE_PASSED);
    }
    return true;
}

static void apply_first_pin(struct chooser *chooser)
{
    json_t *pin;
    size_t i;

    for (size_t set = 0; set < chooser->shared->count; set++) {
        if (autotune_set_is_distrusted(chooser->shared, chooser->shared->items[set]))
            continue;
        json_array_foreach(rules_in(chooser, set, AUTOTUNE_PIN), i, pin) {
            if (apply_pin(chooser, pin)) {
                chooser->choice->pin = pin;
                chooser->choice->pin_set = chooser->shared->items[set];
                return;
            }
        }
    }
}

typedef bool outcome_order(const struct autotune_outcome *outcome,
                           const struct autotune_outcome *other);

/* Like autotune_outcome_beats, but only for wrong configs. */
static bool is_faster_wrong(const struct autotune_outcome *outcome,
                            const struct autotune_outcome *other)
{
    return outcome->verdict == AUTOTUNE_WRONG && (!other || outcome->ms < other->ms);
}

/* False if the record lacks an allowed config, or `beats` takes none of them. Of equals it takes
 * the first in the program's list, as Triton does. */
static bool answer_from(struct chooser *chooser, const struct autotune_found *found,
                        outcome_order *beats)
{
    struct autotune_choice *choice = chooser->choice;
    const struct autotune_outcome *best = NULL;
    size_t index = 0;

    for (size_t i = 0; i < chooser->question->count; i++) {
        const struct autotune_outcome *outcome;

        if (choice->standings[i] != AUTOTUNE_ALLOWED)
            continue;
        outcome = autotune_record_find(found->record, chooser->question->configs[i]);
        if (!outcome)
            return false;
        if (beats(outcome, best)) {
            best = outcome;
            index = i;
        }
    }
    if (!best)
        return false;
    choice->answer = *found;
    choice->index = (int)index;
    choice->is_checked |= best->verdict == AUTOTUNE_PASSED;
    return true;
}

static bool answer_from_first(struct chooser *chooser, outcome_order *beats)
{
    for (size_t i = 0; i < chooser->record_count; i++)
        if (!autotune_set_is_distrusted(chooser->shared, chooser->records[i].set) &&
            answer_from(chooser, &chooser->records[i], beats))
            return true;
    return false;
}

void autotune_choose(const struct autotune_sets *shared, const struct autotune_record *own,
                     const struct autotune_question *question, struct autotune_choice *choice)
{
    struct chooser chooser = { .shared = shared, .question = question, .choice = choice };

    *choice = (struct autotune_choice){ .index = -1 };
    gather_records(&chooser, own);
    exclude_banned(&chooser);
    apply_first_pin(&chooser);
    exclude_wrong(&chooser);
    /* Tuning wrong configs again, with no right one beside them, would let them pass. */
    if (!answer_from_first(&chooser, autotune_outcome_beats) && choice->has_only_wrong)
        answer_from_first(&chooser, is_faster_wrong);
    free(chooser.records);
}

json_t *autotune_list_banned(const struct autotune_sets *shared,
                             const struct autotune_record *record)
{
    AUTO(autotune_question_free) struct autotune_question question = { 0 };
    struct autotune_choice choice = { 0 };
    json_auto_t *banned = json_array();

    autotune_record_question(record, &question);
    exclude_banned(&(struct chooser){ .shared = shared, .question = &question, .choice = &choice });
    for (size_t i = 0; i < question.count; i++)
        if (choice.has_only_banned || choice.standings[i] == AUTOTUNE_BANNED)
            json_array_append_new(banned, json_integer((json_int_t)i));
    return json_array_size(banned) ? json_incref(banned) : NULL;
}

const char *autotune_choice_origin(const struct autotune_choice *choice)
{
    return choice->is_pinned ? "pinned" : autotune_set_origin(choice->answer.set);
}
