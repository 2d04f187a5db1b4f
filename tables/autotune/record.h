/* What tuning found for one question: a verdict and a time for each config. Immutable.
 *
 * In JSON it is the question, with "outcomes": for each config, [VERDICT, MS] or null. */
#pragma once

#include "tables/autotune/question.h"

enum {
    TRITON_VOTE = 2, /* a record's "vote": the version of the rule that found its wrong configs */
    TRITON_RECHECKS = 3, /* later processes that may check an inconclusive record again */
};

/* The best first. */
enum triton_verdict {
    TRITON_PASSED,
    TRITON_DISPUTED,
    TRITON_UNCHECKED,
    TRITON_FAILED,
    TRITON_WRONG,
    TRITON_NOT_TRIED,
};

struct triton_outcome {
    map_key config;
    double ms;      /* infinite if it was not timed */
    uint32_t index; /* among the record's "configs" */
    enum triton_verdict verdict;
};

struct triton_record {
    map_key subject, question;
    json_t *head;      /* all but "names", "configs" and "outcomes" */
    char *text;        /* the whole, which takes far less memory as JSON text than parsed */
    size_t bytes;      /* roughly all that it holds */
    unsigned verdicts; /* a bit for each one that its outcomes have */
    size_t count;
    struct triton_outcome outcomes[]; /* sorted by config */
};

const char *triton_verdict_name(enum triton_verdict verdict);

/* Checks the "outcomes" that go with a question's configs. */
int triton_outcomes_check(const struct triton_question *question, struct fault *fault);

bool triton_outcomes_have_wrong(const json_t *outcomes);

/* One outcome, once they are checked. */
struct triton_outcome triton_outcome_at(const struct triton_question *question, size_t index);

/* Both convert a record of release 2 that has wrong configs. The first changes `json` too. */
int triton_record_from_json(struct triton_record **out, json_t *json, struct fault *fault);
int triton_record_from_text(struct triton_record **out, const char *text, struct fault *fault);
json_t *triton_record_to_json(const struct triton_record *record);
void triton_record_free(struct triton_record *record);

/* The question that the record answered, with all of its configs. */
void triton_record_question(const struct triton_record *record, struct triton_question *question);

/* NULL if the config was not tried. */
const struct triton_outcome *triton_record_find(const struct triton_record *record, map_key config);

/* Whether `outcome` could be chosen, and is better than `other`, which may be NULL. One that passed
 * beats any that did not. Of two with the same time, neither is better. */
bool triton_outcome_beats(const struct triton_outcome *outcome, const struct triton_outcome *other);

/* The first of its best configs, or NULL if none could be chosen. */
const struct triton_outcome *triton_record_winner(const struct triton_record *record);

static inline bool triton_record_has(const struct triton_record *record,
                                     enum triton_verdict verdict)
{
    return record->verdicts & 1U << verdict;
}

/* A record that is neither of these is unchecked. */
bool triton_record_is_checked(const struct triton_record *record);
bool triton_record_is_disputed(const struct triton_record *record);

/* A new object: the "winner" and its "ms" if it has them, whether it is "checked" or "disputed",
 * and the "wrong" configs. `json` is the record's. */
json_t *triton_record_summarise(const struct triton_record *record, const json_t *json);
