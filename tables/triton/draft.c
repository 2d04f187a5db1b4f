#include "tables/triton/draft.h"

enum {
    MAX_UPDATED_BYTES = 512 * 1024, /* past this, a record forgets its earlier outcomes */
};

void triton_draft_init(struct triton_draft *draft)
{
    *draft = (struct triton_draft){ json_array(), json_array(), json_array(), { 0 } };
}

/* Finds the draft's column for each of `names`. False if they do not all fit. */
static bool add_names(struct triton_draft *draft, const json_t *names, int *columns)
{
    size_t width = json_array_size(draft->names), i;
    json_t *name;

    json_array_foreach(names, i, name) {
        columns[i] = triton_find_name(draft->names, json_string_value(name));
        if (columns[i] < 0)
            columns[i] = (int)width++;
    }
    if (width > TRITON_MAX_NAMES)
        return false;
    json_array_foreach(names, i, name)
        if (columns[i] == (int)json_array_size(draft->names))
            json_array_append(draft->names, name);
    return true;
}

static void pad(json_t *config, const json_t *names)
{
    while (json_array_size(config) < json_array_size(names))
        json_array_append(config, json_null());
}

void triton_draft_add(struct triton_draft *draft, const struct triton_question *tuned,
                      enum triton_verdict mildest)
{
    const json_t *configs = json_object_get(tuned->json, "configs");
    const json_t *outcomes = json_object_get(tuned->json, "outcomes");
    int columns[TRITON_MAX_NAMES] = { 0 };

    if (!add_names(draft, json_object_get(tuned->json, "names"), columns))
        return;
    for (size_t i = 0; i < tuned->count && draft->taken.count < TRITON_MAX_CONFIGS; i++) {
        const enum triton_verdict verdict = triton_outcome_at(tuned, i).verdict;
        json_t *config, *value;
        size_t j;

        if (verdict < mildest || verdict == TRITON_NOT_TRIED ||
            map_put(&draft->taken, tuned->configs[i], draft))
            continue;
        config = json_array();
        pad(config, draft->names);
        json_array_foreach(json_array_get(configs, i), j, value)
            json_array_set(config, (size_t)columns[j], value);
        json_array_append_new(draft->configs, config);
        json_array_append(draft->outcomes, json_array_get(outcomes, i));
    }
}

struct triton_record *triton_draft_finish(struct triton_draft *draft, json_t *head)
{
    json_auto_t *json = json_copy(head);
    struct triton_record *record = NULL;
    struct fault if_empty;
    json_t *config;
    size_t i;

    json_array_foreach(draft->configs, i, config)
        pad(config, draft->names);
    json_object_set_new(json, "names", draft->names);
    json_object_set_new(json, "configs", draft->configs);
    json_object_set_new(json, "outcomes", draft->outcomes);
    map_free(&draft->taken);
    triton_record_from_json(&record, json, &if_empty);
    return record;
}

struct triton_record *triton_record_update(const struct triton_record *earlier,
                                           const struct triton_question *tuned)
{
    struct triton_record *record;
    struct triton_draft draft;

    /* Configs that differ only in their hooks look the same here. The worst outcome counts. */
    triton_draft_init(&draft);
    for (int verdict = TRITON_WRONG; verdict >= TRITON_PASSED; verdict--)
        triton_draft_add(&draft, tuned, verdict);
    if (earlier && draft.taken.count) {
        struct triton_question kept;

        triton_record_question(earlier, &kept);
        triton_draft_add(&draft, &kept, TRITON_WRONG);
        triton_draft_add(&draft, &kept, TRITON_PASSED);
        triton_question_free(&kept);
    }
    record = triton_draft_finish(&draft, tuned->json);
    if (!earlier || !record || record->bytes <= MAX_UPDATED_BYTES)
        return record;
    triton_record_free(record);
    return triton_record_update(NULL, tuned);
}
