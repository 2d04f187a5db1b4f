/* The resolver for Triton kernels. docs/reference/triton-records.md gives its rules. */
#pragma once

#include "tables/autotune/set.h"

enum autotune_standing {
    AUTOTUNE_ALLOWED,
    AUTOTUNE_BANNED,
    AUTOTUNE_FOUND_WRONG,
    AUTOTUNE_NOT_PINNED,
};

/* A record, and the set that it is in. That is NULL for a user's own record. */
struct autotune_found {
    const struct autotune_record *record;
    const struct autotune_set *set;
};

struct autotune_choice {
    int index; /* among the question's configs; -1 if the allowed ones have to be tuned */
    bool is_checked;
    bool has_only_banned;               /* and so all were kept */
    bool has_only_wrong;                /* after bans and pins, and so those were kept */
    bool is_pinned;                     /* the pin left one config */
    const json_t *pin;                  /* the one that narrowed the configs, or NULL */
    const struct autotune_set *pin_set; /* where that is */
    struct autotune_found answer;       /* the first record that answers, if any does */
    enum autotune_standing standings[AUTOTUNE_MAX_CONFIGS];
};

/* `own` is the user's record for this question, or NULL. */
void autotune_choose(const struct autotune_sets *shared, const struct autotune_record *own,
                     const struct autotune_question *question, struct autotune_choice *choice);

/* A new list of the places of the record's configs that a ban rules out, or NULL if there are none.
 */
json_t *autotune_list_banned(const struct autotune_sets *shared,
                             const struct autotune_record *record);

/* "pinned", or whose record answered: "promoted", "table" or "own". */
const char *autotune_choice_origin(const struct autotune_choice *choice);
