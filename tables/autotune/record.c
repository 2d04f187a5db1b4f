#include "tables/autotune/record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tables/autotune/launch_evidence.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"

enum {
    BYTES_PER_FIELD = 128, /* about what jansson takes for an entry of a map */
};

static const double MAX_SECONDS = 1e9; /* keeps every sum finite */

static const char *const verdict_names[] = {
    "passed", "disputed", "unchecked", "failed", "wrong", "not tried",
};

const char *autotune_verdict_name(enum autotune_verdict verdict)
{
    return verdict_names[verdict];
}

static enum autotune_verdict verdict_of(const json_t *outcome)
{
    const char *name = json_string_value(json_array_get(outcome, 0)) ?: "";
    enum autotune_verdict verdict = 0;

    while (verdict < AUTOTUNE_NOT_TRIED && strcmp(verdict_names[verdict], name) != 0)
        verdict++;
    return verdict;
}

static bool is_outcome(const json_t *outcome)
{
    const json_t *ms = json_array_get(outcome, 1);

    return json_array_size(outcome) == 2 && verdict_of(outcome) != AUTOTUNE_NOT_TRIED &&
           (json_is_null(ms) || (json_is_number(ms) && json_number_value(ms) >= 0));
}

int autotune_outcomes_check(const struct autotune_question *question, struct fault *fault)
{
    const json_t *outcomes = json_object_get(question->json, "outcomes");
    const double seconds = document_number(question->json, "seconds");
    json_t *outcome;
    size_t i;

    if (json_array_size(outcomes) != question->count)
        return fault_set(fault, FAULT_BAD_REQUEST, "outcomes: expected %zu, one for each config",
                         question->count);
    json_array_foreach(outcomes, i, outcome)
        if (!json_is_null(outcome) && !is_outcome(outcome))
            return fault_set(fault, FAULT_BAD_REQUEST,
                             "outcomes: item %zu: expected null or [VERDICT, MS], with the verdict "
                             "passed, disputed, unchecked, wrong or failed, and a time of 0 or "
                             "more, or null",
                             i + 1);
    if (seconds < 0 || seconds > MAX_SECONDS)
        return fault_set(fault, FAULT_BAD_REQUEST, "seconds: expected 0 to %g", MAX_SECONDS);
    return 0;
}

struct autotune_outcome autotune_outcome_at(const struct autotune_question *question, size_t index)
{
    const json_t *outcome = json_array_get(json_object_get(question->json, "outcomes"), index);
    const json_t *ms = json_array_get(outcome, 1);

    return (struct autotune_outcome){
        .config = question->configs[index],
        .ms = json_is_number(ms) ? json_number_value(ms) : INFINITY,
        .index = (uint32_t)index,
        .verdict = verdict_of(outcome),
    };
}

static int compare_configs(const void *left, const void *right)
{
    const struct autotune_outcome *a = left, *b = right;

    return (a->config > b->config) - (a->config < b->config);
}

static int index_outcomes(struct autotune_record *record, const struct autotune_question *question,
                          struct fault *fault)
{
    struct autotune_outcome *outcomes = record->outcomes;

    for (size_t i = 0; i < question->count; i++) {
        outcomes[record->count] = autotune_outcome_at(question, i);
        record->verdicts |= 1U << outcomes[record->count].verdict;
        record->count += outcomes[record->count].verdict != AUTOTUNE_NOT_TRIED;
    }
    qsort(outcomes, record->count, sizeof(*outcomes), compare_configs);
    for (size_t i = 1; i < record->count; i++)
        if (outcomes[i - 1].config == outcomes[i].config)
            return fault_set(fault, FAULT_BAD_REQUEST, "configs: items %u and %u are the same",
                             outcomes[i - 1].index + 1, outcomes[i].index + 1);
    return 0;
}

/* `text` is that of `json`, or NULL. */
static void keep_json(struct autotune_record *record, json_t *json, const char *text)
{
    size_t fields;

    record->text = memory_check(text ? strdup(text) : json_dumps(json, JSON_COMPACT));
    record->head = json_copy(json);
    json_object_del(record->head, "names");
    json_object_del(record->head, "configs");
    json_object_del(record->head, "outcomes");
    fields = json_object_size(record->head) + json_object_size(json_object_get(json, "key"));
    record->bytes = sizeof(*record) + record->count * sizeof(*record->outcomes) +
                    record->launch.count * sizeof(*record->launch.outcomes) + strlen(record->text) +
                    json_dumpb(record->head, NULL, 0, JSON_COMPACT) + fields * BYTES_PER_FIELD;
}

static int from_question(struct autotune_record **out, const struct autotune_question *question,
                         const char *text, struct fault *fault)
{
    struct autotune_record *record;

    if (autotune_outcomes_check(question, fault) < 0)
        return -1;
    record = memory_new(1, sizeof(*record) + question->count * sizeof(*record->outcomes));
    if (index_outcomes(record, question, fault) < 0) {
        free(record);
        return -1;
    }
    record->subject = question->subject;
    record->question = question->id;
    keep_json(record, question->json, text);
    *out = record;
    return 0;
}

static int from_launch(struct autotune_record **out, json_t *json, const char *text,
                       struct fault *fault)
{
    struct autotune_record *record = memory_new(1, sizeof(*record));

    if (launch_read(&record->launch, json, fault) < 0) {
        autotune_record_free(record);
        return -1;
    }
    record->subject = record->launch.subject;
    record->question = launch_id(json);
    keep_json(record, json, text);
    *out = record;
    return 0;
}

bool autotune_outcomes_have_wrong(const json_t *outcomes)
{
    for (size_t i = 0; i < json_array_size(outcomes); i++)
        if (verdict_of(json_array_get(outcomes, i)) == AUTOTUNE_WRONG)
            return true;
    return false;
}

/* Release 2 could vote a right config out and a wrong one in, so neither side of its votes counts.
 * It signed its records with a "user". One without was written by hand, and stands. */
static bool dispute_old_vote(json_t *json)
{
    json_t *outcomes = json_object_get(json, "outcomes"), *outcome;
    size_t i;

    if (!json_object_get(json, "user") || json_object_get(json, "vote") ||
        !autotune_outcomes_have_wrong(outcomes))
        return false;
    json_array_foreach(outcomes, i, outcome)
        if (is_outcome(outcome) && verdict_of(outcome) != AUTOTUNE_FAILED)
            json_array_set_new(outcome, 0, json_string(verdict_names[AUTOTUNE_DISPUTED]));
    json_object_set_new(json, "note", json_string("paramd 0.2 found that its configs disagree"));
    json_object_set_new(json, "rechecks", json_integer(AUTOTUNE_RECHECKS));
    return true;
}

static int read_record(struct autotune_record **out, json_t *json, const char *text,
                       struct fault *fault)
{
    static const struct field fields[] = {
        AUTOTUNE_IDENTITY_FIELDS,
        { "names", .types = FIELD_LIST, .required = true },
        { "configs", .types = FIELD_LIST, .required = true },
        { "outcomes", .types = FIELD_LIST, .required = true },
        { "seconds", .types = FIELD_NUMBER },
        { "note", .types = FIELD_TEXT },
        { "scalar", .types = FIELD_FLAG },
        { "vote", .types = FIELD_INTEGER },
        { "rechecks", .types = FIELD_INTEGER },
        { "time", .types = FIELD_NUMBER },
        { "user", .types = FIELD_INTEGER | FIELD_TEXT },
        { "node", .types = FIELD_TEXT },
        { 0 },
    };
    AUTO(autotune_question_free) struct autotune_question question = { 0 };

    if (autotune_is_launch(json))
        return from_launch(out, json, text, fault);
    if (document_check_fields(json, fields, fault) < 0 ||
        autotune_question_read(&question, json, fault) < 0)
        return -1;
    return from_question(out, &question, dispute_old_vote(json) ? NULL : text, fault);
}

int autotune_record_from_json(struct autotune_record **out, json_t *json, struct fault *fault)
{
    return read_record(out, json, NULL, fault);
}

int autotune_record_from_text(struct autotune_record **out, const char *text, struct fault *fault)
{
    json_auto_t *json = NULL;

    if (document_parse(text, strlen(text), &json, fault) < 0)
        return -1;
    return read_record(out, json, text, fault);
}

json_t *autotune_record_to_json(const struct autotune_record *record)
{
    return memory_check(json_loads(record->text, 0, NULL));
}

void autotune_record_free(struct autotune_record *record)
{
    if (!record)
        return;
    json_decref(record->head);
    launch_free(&record->launch);
    free(record->text);
    free(record);
}

void autotune_record_question(const struct autotune_record *record,
                              struct autotune_question *question)
{
    json_auto_t *json = autotune_record_to_json(record);
    struct fault checked_before;

    *question = (struct autotune_question){ 0 };
    autotune_question_read(question, json, &checked_before);
}

const struct autotune_outcome *autotune_record_find(const struct autotune_record *record,
                                                    map_key config)
{
    const struct autotune_outcome wanted = { .config = config };

    return bsearch(&wanted, record->outcomes, record->count, sizeof(wanted), compare_configs);
}

bool autotune_outcome_beats(const struct autotune_outcome *outcome,
                            const struct autotune_outcome *other)
{
    if (outcome->verdict > AUTOTUNE_UNCHECKED)
        return false;
    if (!other)
        return true;
    if ((outcome->verdict == AUTOTUNE_PASSED) != (other->verdict == AUTOTUNE_PASSED))
        return outcome->verdict == AUTOTUNE_PASSED;
    return outcome->ms < other->ms;
}

const struct autotune_outcome *autotune_record_winner(const struct autotune_record *record)
{
    const struct autotune_outcome *best = NULL;

    for (size_t i = 0; i < record->count; i++) {
        const struct autotune_outcome *outcome = &record->outcomes[i];
        const bool is_earlier_equal = best && outcome->index < best->index &&
                                      outcome->verdict <= AUTOTUNE_UNCHECKED &&
                                      !autotune_outcome_beats(best, outcome);

        if (is_earlier_equal || autotune_outcome_beats(outcome, best))
            best = outcome;
    }
    return best;
}

bool autotune_record_is_checked(const struct autotune_record *record)
{
    return autotune_record_has(record, AUTOTUNE_PASSED);
}

bool autotune_record_is_disputed(const struct autotune_record *record)
{
    return autotune_record_has(record, AUTOTUNE_DISPUTED) && !autotune_record_is_checked(record);
}

static json_t *summarise_launch(const struct launch *launch)
{
    json_t *summary = launch_describe_winner(launch_winner(launch));

    json_object_set_new(summary, "wrong", launch_list_settings(launch, LAUNCH_WRONG));
    json_object_set_new(summary, "crashed", launch_list_settings(launch, LAUNCH_CRASHED));
    return summary;
}

static json_t *summarise_configs(const struct autotune_record *record, const json_t *json)
{
    const struct autotune_outcome *winner = autotune_record_winner(record);
    json_t *wrong = json_array(), *outcome;
    size_t i;

    json_array_foreach(json_object_get(json, "outcomes"), i, outcome)
        if (verdict_of(outcome) == AUTOTUNE_WRONG)
            json_array_append_new(wrong, autotune_config(json, i));
    return json_pack(
        "{so* so* sb sb so}", "winner", winner ? autotune_config(json, winner->index) : NULL, "ms",
        winner ? json_real(winner->ms) : NULL, "checked", autotune_record_is_checked(record),
        "disputed", autotune_record_is_disputed(record), "wrong", wrong);
}

json_t *autotune_record_summarise(const struct autotune_record *record, const json_t *json)
{
    return autotune_record_is_launch(record) ? summarise_launch(&record->launch)
                                             : summarise_configs(record, json);
}
