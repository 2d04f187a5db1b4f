/* Puts a record together from the outcomes of several, whose configs may have different names. */
#pragma once

#include "tables/autotune/record.h"

struct autotune_draft {
    json_t *names, *configs, *outcomes;
    struct map taken; /* the configs so far */
};

void autotune_draft_init(struct autotune_draft *draft);

/* Adds a config, as autotune_config gives it, unless the draft has it or is full. */
void autotune_draft_add(struct autotune_draft *draft, json_t *config, json_t *outcome);

/* Frees the draft. Gives a record with the other fields of `head`, or NULL if it was empty. */
struct autotune_record *autotune_draft_finish(struct autotune_draft *draft, json_t *head);

/* The record of a tuning. It keeps what `earlier`, which may be NULL, found for other configs,
 * and what it found wrong stays wrong. NULL if there is no outcome. */
struct autotune_record *autotune_record_update(const struct autotune_record *earlier,
                                               const struct autotune_question *tuned);
