/* The resolver for Triton kernels. docs/triton-records.md gives its rules. */
#pragma once

#include "tables/autotune/set.h"

enum triton_standing {
    TRITON_ALLOWED,
    TRITON_BANNED,
    TRITON_FOUND_WRONG,
    TRITON_NOT_PINNED,
};

/* A record, and the set that it is in. That is NULL for a user's own record. */
struct triton_found {
    const struct triton_record *record;
    const struct triton_set *set;
};

struct triton_choice {
    int index; /* among the question's configs; -1 if the allowed ones have to be tuned */
    bool is_checked;
    bool has_only_banned;             /* and so all were kept */
    bool has_only_wrong;              /* after bans and pins, and so those were kept */
    bool is_pinned;                   /* the pin left one config */
    const json_t *pin;                /* the one that narrowed the configs, or NULL */
    const struct triton_set *pin_set; /* where that is */
    struct triton_found answer;       /* the first record that answers, if any does */
    enum triton_standing standings[TRITON_MAX_CONFIGS];
};

/* `own` is the user's record for this question, or NULL. */
void triton_choose(const struct triton_sets *shared, const struct triton_record *own,
                   const struct triton_question *question, struct triton_choice *choice);

/* "pinned", or whose record answered: "promoted", "table" or "own". */
const char *triton_choice_origin(const struct triton_choice *choice);
