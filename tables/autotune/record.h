/* What tuning found for one question: a verdict and a time for each config. Immutable.
 *
 * In JSON it is the question, with "outcomes": for each config, [VERDICT, MS] or null.
 * A launch record is stored and shared in the same way. It has a `launch`, and no configs. */
#pragma once

#include "tables/autotune/launch.h"
#include "tables/autotune/question.h"

enum {
    AUTOTUNE_VOTE = 2, /* a record's "vote": the version of the rule that found its wrong configs */
    AUTOTUNE_RECHECKS = 3, /* later processes that may check an inconclusive record again */
};

/* The best first. */
enum autotune_verdict {
    AUTOTUNE_PASSED,
    AUTOTUNE_DISPUTED,
    AUTOTUNE_UNCHECKED,
    AUTOTUNE_FAILED,
    AUTOTUNE_WRONG,
    AUTOTUNE_NOT_TRIED,
};

struct autotune_outcome {
    map_key config;
    double ms;      /* infinite if it was not timed */
    uint32_t index; /* among the record's "configs" */
    enum autotune_verdict verdict;
};

struct autotune_record {
    map_key subject, question;
    json_t *head;      /* all but "names", "configs" and "outcomes" */
    char *text;        /* the whole, which takes far less memory as JSON text than parsed */
    size_t bytes;      /* roughly all that it holds */
    unsigned verdicts; /* a bit for each one that its outcomes have */
    struct launch launch;
    size_t count;
    struct autotune_outcome outcomes[]; /* sorted by config */
};

const char *autotune_verdict_name(enum autotune_verdict verdict);

/* Checks the "outcomes" that go with a question's configs. */
int autotune_outcomes_check(const struct autotune_question *question, struct fault *fault);

bool autotune_outcomes_have_wrong(const json_t *outcomes);

/* One outcome, once they are checked. */
struct autotune_outcome autotune_outcome_at(const struct autotune_question *question, size_t index);

/* Both convert a record of release 2 that has wrong configs. The first changes `json` too. */
int autotune_record_from_json(struct autotune_record **out, json_t *json, struct fault *fault);
int autotune_record_from_text(struct autotune_record **out, const char *text, struct fault *fault);
json_t *autotune_record_to_json(const struct autotune_record *record);
void autotune_record_free(struct autotune_record *record);

static inline bool autotune_record_is_launch(const struct autotune_record *record)
{
    return record->launch.own;
}

/* The question that the record answered, with all of its configs. */
void autotune_record_question(const struct autotune_record *record,
                              struct autotune_question *question);

/* NULL if the config was not tried. */
const struct autotune_outcome *autotune_record_find(const struct autotune_record *record,
                                                    map_key config);

/* Whether `outcome` could be chosen, and is better than `other`, which may be NULL. One that passed
 * beats any that did not. Of two with the same time, neither is better. */
bool autotune_outcome_beats(const struct autotune_outcome *outcome,
                            const struct autotune_outcome *other);

/* The first of its best configs, or NULL if none could be chosen. */
const struct autotune_outcome *autotune_record_winner(const struct autotune_record *record);

static inline bool autotune_record_has(const struct autotune_record *record,
                                       enum autotune_verdict verdict)
{
    return record->verdicts & 1U << verdict;
}

/* A record that is neither of these is unchecked. */
bool autotune_record_is_checked(const struct autotune_record *record);
bool autotune_record_is_disputed(const struct autotune_record *record);

/* A new object: the "winner" and its "ms" if it has them, whether it is "checked" or "disputed",
 * and the "wrong" configs. `json` is the record's. A launch record gives its "winner" with
 * the "gain" and the "worst", and the "wrong" and the "crashed" settings. */
json_t *autotune_record_summarise(const struct autotune_record *record, const json_t *json);
