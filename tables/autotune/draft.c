#include "tables/autotune/draft.h"

enum {
    MAX_UPDATED_BYTES =
        512 * 1024, /* past this, only the wrong ones of the earlier outcomes stay */
};

void autotune_draft_init(struct autotune_draft *draft)
{
    *draft = (struct autotune_draft){ json_array(), json_array(), json_array(), { 0 } };
}

static bool has_room_for(const struct autotune_draft *draft, json_t *config)
{
    size_t width = json_array_size(draft->names);
    const char *name;
    json_t *value;

    json_object_foreach(config, name, value)
        width += autotune_find_name(draft->names, name) < 0;
    return width <= TYPED_MAX_NAMES && draft->taken.count < AUTOTUNE_MAX_CONFIGS;
}

static void pad(json_t *row, const json_t *names)
{
    while (json_array_size(row) < json_array_size(names))
        json_array_append(row, json_null());
}

void autotune_draft_add(struct autotune_draft *draft, json_t *config, json_t *outcome)
{
    json_t *row, *value;
    const char *name;

    if (!has_room_for(draft, config) || map_put(&draft->taken, typed_values_key(config), draft))
        return;
    row = json_array();
    json_object_foreach(config, name, value) {
        if (autotune_find_name(draft->names, name) < 0)
            json_array_append_new(draft->names, json_string(name));
        pad(row, draft->names);
        json_array_set(row, (size_t)autotune_find_name(draft->names, name), value);
    }
    json_array_append_new(draft->configs, row);
    json_array_append(draft->outcomes, outcome);
}

struct autotune_record *autotune_draft_finish(struct autotune_draft *draft, json_t *head)
{
    json_auto_t *json = json_copy(head);
    struct autotune_record *record = NULL;
    struct fault if_empty;
    json_t *row;
    size_t i;

    if (json_array_size(draft->names) == 0) /* its only config is all nulls */
        json_array_append(draft->names, json_array_get(json_object_get(head, "names"), 0));
    json_array_foreach(draft->configs, i, row)
        pad(row, draft->names);
    json_object_set_new(json, "names", draft->names);
    json_object_set_new(json, "configs", draft->configs);
    json_object_set_new(json, "outcomes", draft->outcomes);
    if (autotune_outcomes_have_wrong(draft->outcomes))
        json_object_set_new(json, "vote", json_integer(AUTOTUNE_VOTE));
    map_free(&draft->taken);
    autotune_record_from_json(&record, json, &if_empty);
    return record;
}

/* Adds the outcomes from wrong down to `best`. The worst come first, so they count where a config
 * is listed twice, and are the last to be dropped from a full record. */
static void add_tried(struct autotune_draft *draft, const struct autotune_question *tuned,
                      enum autotune_verdict best)
{
    const json_t *outcomes = json_object_get(tuned->json, "outcomes");

    for (int verdict = AUTOTUNE_WRONG; verdict >= (int)best; verdict--) {
        for (size_t i = 0; i < tuned->count; i++) {
            json_auto_t *config = NULL;

            if ((int)autotune_outcome_at(tuned, i).verdict != verdict)
                continue;
            config = autotune_config(tuned->json, i);
            autotune_draft_add(draft, config, json_array_get(outcomes, i));
        }
    }
}

static bool has_outcomes(const struct autotune_question *tuned)
{
    for (size_t i = 0; i < tuned->count; i++)
        if (autotune_outcome_at(tuned, i).verdict != AUTOTUNE_NOT_TRIED)
            return true;
    return false;
}

/* Of the `kept` outcomes, it takes those from wrong down to `best`. */
static struct autotune_record *combine(const struct autotune_question *kept,
                                       enum autotune_verdict best,
                                       const struct autotune_question *tuned)
{
    struct autotune_draft draft;

    autotune_draft_init(&draft);
    add_tried(&draft, kept, AUTOTUNE_WRONG);
    add_tried(&draft, tuned, AUTOTUNE_PASSED);
    add_tried(&draft, kept, best);
    return autotune_draft_finish(&draft, tuned->json);
}

struct autotune_record *autotune_record_update(const struct autotune_record *earlier,
                                               const struct autotune_question *tuned)
{
    struct autotune_question kept = { 0 };
    struct autotune_record *record;

    if (!has_outcomes(tuned))
        return NULL;
    if (earlier)
        autotune_record_question(earlier, &kept);
    record = combine(&kept, AUTOTUNE_PASSED, tuned);
    if (earlier && record && record->bytes > MAX_UPDATED_BYTES) {
        autotune_record_free(record);
        record = combine(&kept, AUTOTUNE_WRONG, tuned);
    }
    autotune_question_free(&kept);
    return record;
}
