/* Puts a record together from the outcomes of several, whose configs may have different names. */
#pragma once

#include "tables/autotune/record.h"

struct triton_draft {
    json_t *names, *configs, *outcomes;
    struct map taken; /* the configs so far */
};

void triton_draft_init(struct triton_draft *draft);

/* Adds a config, as triton_config gives it, unless the draft has it or is full. */
void triton_draft_add(struct triton_draft *draft, json_t *config, json_t *outcome);

/* Frees the draft. Gives a record with the other fields of `head`, or NULL if it was empty. */
struct triton_record *triton_draft_finish(struct triton_draft *draft, json_t *head);

/* The record of a tuning. It keeps what `earlier`, which may be NULL, found for other configs,
 * and what it found wrong stays wrong. NULL if there is nothing to record. */
struct triton_record *triton_record_update(const struct triton_record *earlier,
                                           const struct triton_question *tuned);
