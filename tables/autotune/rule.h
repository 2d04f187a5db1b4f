/* An administrator's pin or ban for a Triton kernel.
 *
 * A rule is a JSON object with "device", "kernel" and "params", which is a part of a config. It may
 * be limited to a part of a "key", to a "precision" and to a "library_version"; see
 * autotune_is_within. */
#pragma once

#include "tables/autotune/question.h"

enum autotune_rule_kind {
    AUTOTUNE_PIN,
    AUTOTUNE_BAN,
    AUTOTUNE_RULE_KINDS,
};

/* "pin" or "ban"; and "pins" or "bans", as a table file lists them. */
const char *autotune_rule_name(enum autotune_rule_kind kind);
const char *autotune_rule_list_name(enum autotune_rule_kind kind);

int autotune_rule_check(json_t *rule, struct fault *fault);

/* A rule replaces the one with the same slot: a pin with its scope, or an equal ban. */
map_key autotune_rule_slot(const json_t *rule, enum autotune_rule_kind kind);

/* Sets `matches` for each of the question's configs that has all of the rule's values. */
void autotune_rule_match(const json_t *rule, const struct autotune_question *question,
                         bool *matches);

/* Negative if `a` goes first: the narrower scope, then the newer. Only equal rules tie. */
int autotune_rule_compare(const json_t *a, const json_t *b);
