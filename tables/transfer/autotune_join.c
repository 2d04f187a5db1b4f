#include "tables/transfer/autotune_join.h"

#include "tables/autotune/draft.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/transfer/launch_merge.h"

static bool has_vote(const struct autotune_record *record)
{
    return autotune_record_is_checked(record) || autotune_record_is_disputed(record);
}

/* A record that is checked again keeps the "seconds" of its tuning. */
static bool is_recheck(const struct autotune_record *record, const struct autotune_record *of)
{
    const json_int_t used =
        document_integer(of->head, "rechecks") - document_integer(record->head, "rechecks");

    return document_number(record->head, "seconds") == document_number(of->head, "seconds") &&
           (used > 0 || (used == 0 && has_vote(record) && !has_vote(of)));
}

static bool adds_to(const struct autotune_record *record, const struct autotune_record *other)
{
    for (size_t i = 0; i < record->count; i++) {
        const struct autotune_outcome *outcome = &record->outcomes[i];
        const struct autotune_outcome *known = autotune_record_find(other, outcome->config);

        if (!known || (outcome->verdict == AUTOTUNE_WRONG && known->verdict != AUTOTUNE_WRONG))
            return true;
    }
    return false;
}

static struct autotune_record *overlay(const struct autotune_record *upper,
                                       const struct autotune_record *lower)
{
    AUTO(autotune_question_free) struct autotune_question tuned;

    autotune_record_question(upper, &tuned);
    return autotune_record_update(lower, &tuned);
}

/* The times are those of the record with more samples, and the rest is the latest tuning's. */
static struct autotune_record *join_launches(const struct autotune_record *stored,
                                             const struct autotune_record *own)
{
    static const char *const measured[] = { "samples", "own_ms", "outcomes" };
    const bool is_newer =
        document_number(own->head, "time") > document_number(stored->head, "time");
    const int more = own->launch.samples - stored->launch.samples;
    json_auto_t *both =
        json_pack("[oo]", autotune_record_to_json(stored), autotune_record_to_json(own));
    json_auto_t *base = json_copy(json_array_get(both, is_newer)), *merged = NULL;
    const json_t *fuller = json_array_get(both, more > 0 || (more == 0 && is_newer));
    struct autotune_record *joined = NULL;
    struct fault checked_before;
    size_t left_out = 0;

    for (size_t i = 0; i < COUNT_OF(measured); i++)
        json_object_set(base, measured[i], json_object_get(fuller, measured[i]));
    merged = launch_merge(base, both, &left_out);
    if (!json_equal(merged, json_array_get(both, 0)))
        autotune_record_from_json(&joined, merged, &checked_before);
    return joined;
}

struct autotune_record *autotune_join(const struct autotune_record *stored,
                                      const struct autotune_record *own)
{
    if (autotune_record_is_launch(stored))
        return join_launches(stored, own);
    if (is_recheck(own, stored) || (autotune_record_winner(own) && !autotune_record_winner(stored)))
        return overlay(own, stored);
    return adds_to(own, stored) ? overlay(stored, own) : NULL;
}
