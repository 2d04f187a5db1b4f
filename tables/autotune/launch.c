#include "tables/autotune/launch.h"

#include <limits.h>

#include "tables/autotune/question.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"

enum {
    OPTION_BITS = 16,
    OPTION_MAX = (1 << OPTION_BITS) - 1,
};

/* These keep every ratio and sum finite. */
static const double LEAST_MS = 1e-9, MOST_MS = 1e15, LEAST_RATIO = 1e-25, MOST_RATIO = 1e25;
static const double MOST_LAUNCHES = 1e14;

static const struct field options[] = {
    { "num_warps", .types = FIELD_INTEGER, .required = true },
    { "num_stages", .types = FIELD_INTEGER, .required = true },
    { "maxnreg", .types = FIELD_INTEGER },
    { 0 },
};

static const char *const verdict_names[] = { "passed", "rounded", "failed", "wrong", "crashed" };

const char *launch_sizes(const json_t *json)
{
    return document_text(json_object_get(json, "key"), "sizes");
}

static map_key source_of(const json_t *json)
{
    return key_add_text(autotune_subject_of(json), document_text(json, "source"));
}

map_key launch_id(const json_t *json)
{
    const map_key key = key_add_text(source_of(json), document_text(json, "library_version"));

    return key_add_text(key, launch_sizes(json));
}

const char *launch_verdict_name(enum launch_verdict verdict)
{
    return verdict_names[verdict];
}

/* Each option is stored plus one, so that 0 stands for an absent one. */
int launch_setting_read(json_t *json, launch_setting *setting, struct fault *fault)
{
    if (document_check_fields(json, options, fault) < 0)
        return -1;
    *setting = 0;
    for (const struct field *option = options; option->name; option++) {
        const json_t *given = json_object_get(json, option->name);
        const json_int_t value = json_integer_value(given);

        if (value < 0 || value >= OPTION_MAX)
            return fault_set(fault, FAULT_BAD_REQUEST, "%s: expected 0 to %d", option->name,
                             OPTION_MAX - 1);
        *setting = *setting << OPTION_BITS | (given ? (uint64_t)value + 1 : 0);
    }
    return 0;
}

json_t *launch_setting_to_json(launch_setting setting)
{
    json_t *json = json_object();

    for (size_t i = 0; options[i].name; i++) {
        const json_int_t stored =
            (json_int_t)(setting >> (COUNT_OF(options) - 2 - i) * OPTION_BITS & OPTION_MAX);

        if (stored)
            json_object_set_new(json, options[i].name, json_integer(stored - 1));
    }
    return json;
}

launch_setting launch_setting_mix(launch_setting base, launch_setting other, unsigned taken)
{
    launch_setting mask = 0;

    for (unsigned i = 0; options[i].name; i++)
        if (taken & 1U << i)
            mask |= (launch_setting)OPTION_MAX << i * OPTION_BITS;
    return (base & ~mask) | (other & mask);
}

bool launch_setting_matches(launch_setting setting, const json_t *key, const json_t *rule)
{
    json_auto_t *values = launch_setting_to_json(setting);
    const char *name;
    json_t *wanted;

    json_object_foreach(json_object_get(rule, "params"), name, wanted)
        if (!json_equal(wanted,
                        json_object_get(values, name) ?: json_object_get(key, name) ?: json_null()))
            return false;
    return true;
}

static int check_range(const json_t *json, const char *name, double least, double most,
                       struct fault *fault)
{
    const double number = document_number(json, name);

    if (json_object_get(json, name) && (number < least || number > most))
        return fault_set(fault, FAULT_BAD_REQUEST, "%s: expected %g to %g", name, least, most);
    return 0;
}

static int read_verdict(const json_t *json, enum launch_verdict *verdict, struct fault *fault)
{
    for (*verdict = 0; *verdict < COUNT_OF(verdict_names); (*verdict)++)
        if (document_has_text(json, "verdict", verdict_names[*verdict]))
            return 0;
    return fault_set(fault, FAULT_BAD_REQUEST,
                     "verdict: expected passed, rounded, failed, wrong or crashed");
}

static int read_outcome(struct launch *launch, json_t *json, struct fault *fault)
{
    static const struct field fields[] = {
        { "setting", .types = FIELD_MAP, .required = true },
        { "verdict", .types = FIELD_TEXT, .required = true },
        { "samples", .types = FIELD_INTEGER },
        { "ms", .types = FIELD_NUMBER },
        { "gain", .types = FIELD_NUMBER },
        { "worst", .types = FIELD_NUMBER },
        { 0 },
    };
    struct launch_outcome outcome = {
        .samples = (int)document_integer(json, "samples"),
        .ms = document_number(json, "ms"),
        .gain = document_number(json, "gain"),
        .worst = document_number(json, "worst"),
    };

    if (document_check_fields(json, fields, fault) < 0 ||
        read_verdict(json, &outcome.verdict, fault) < 0 ||
        check_range(json, "samples", 0, launch->samples, fault) < 0 ||
        check_range(json, "ms", LEAST_MS, MOST_MS, fault) < 0 ||
        check_range(json, "gain", LEAST_RATIO, MOST_RATIO, fault) < 0 ||
        check_range(json, "worst", LEAST_RATIO, MOST_RATIO, fault) < 0)
        return -1;
    if (outcome.samples > 0 && !(outcome.ms > 0 && outcome.gain > 0 && outcome.worst > 0))
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "with samples, it needs \"ms\", \"gain\" and \"worst\"");
    if (launch_setting_read(json_object_get(json, "setting"), &outcome.setting, fault) < 0)
        return fault_wrap(fault, "setting");
    if (launch_find(launch, outcome.setting))
        return fault_set(fault, FAULT_BAD_REQUEST, "its setting is listed twice");
    *launch_find_or_add(launch, outcome.setting) = outcome;
    return 0;
}

static int check_head(json_t *json, struct fault *fault)
{
    static const struct field fields[] = {
        AUTOTUNE_IDENTITY_FIELDS,
        { "own", .types = FIELD_MAP, .required = true },
        { "rounding", .types = FIELD_FLAG },
        { "samples", .types = FIELD_INTEGER },
        { "own_ms", .types = FIELD_NUMBER },
        { "outcomes", .types = FIELD_LIST },
        { "tuning", .types = FIELD_TEXT },
        { "program", .types = FIELD_TEXT },
        { "ms", .types = FIELD_NUMBER },
        { "count", .types = FIELD_INTEGER },
        { "note", .types = FIELD_TEXT },
        { "interrupted", .types = FIELD_FLAG },
        { "time", .types = FIELD_NUMBER },
        { "user", .types = FIELD_INTEGER | FIELD_TEXT },
        { "node", .types = FIELD_TEXT },
        { 0 },
    };
    const json_t *sizes = json_object_get(json_object_get(json, "key"), "sizes");

    if (document_check_fields(json, fields, fault) < 0 || autotune_scope_check(json, fault) < 0 ||
        check_range(json, "samples", 0, INT_MAX - 1, fault) < 0 ||
        check_range(json, "own_ms", LEAST_MS, MOST_MS, fault) < 0 ||
        check_range(json, "ms", 0, MOST_MS, fault) < 0 ||
        check_range(json, "count", 0, MOST_LAUNCHES, fault) < 0)
        return -1;
    if (sizes && typed_text_check(sizes, fault) < 0)
        return fault_wrap(fault, "key: sizes");
    if (json_array_size(json_object_get(json, "outcomes")) > LAUNCH_MAX_SETTINGS)
        return fault_set(fault, FAULT_BAD_REQUEST, "outcomes: a record has at most %d settings",
                         LAUNCH_MAX_SETTINGS);
    return 0;
}

int launch_read(struct launch *launch, json_t *json, struct fault *fault)
{
    json_t *outcome;
    size_t i;

    *launch = (struct launch){
        .subject = autotune_subject_of(json),
        .source = source_of(json),
        .allows_rounding = document_flag(json, "rounding"),
        .samples = (int)document_integer(json, "samples"),
        .own_ms = document_number(json, "own_ms"),
    };
    if (check_head(json, fault) < 0)
        return -1;
    if (launch_setting_read(json_object_get(json, "own"), &launch->own, fault) < 0)
        return fault_wrap(fault, "own");
    json_array_foreach(json_object_get(json, "outcomes"), i, outcome)
        if (read_outcome(launch, outcome, fault) < 0)
            return fault_wrap(fault, "outcomes: item %zu", i + 1);
    return 0;
}

static int compare_settings(const void *left, const void *right)
{
    const struct launch_outcome *a = left, *b = right;

    return (a->setting > b->setting) - (a->setting < b->setting);
}

static json_t *measured(double number)
{
    return number > 0 ? json_real(number) : NULL;
}

void launch_write(struct launch *launch, json_t *json)
{
    json_t *outcomes = json_array();

    if (launch->count > 0)
        qsort(launch->outcomes, launch->count, sizeof(*launch->outcomes), compare_settings);
    for (size_t i = 0; i < launch->count; i++) {
        const struct launch_outcome *outcome = &launch->outcomes[i];

        json_array_append_new(
            outcomes,
            json_pack("{so ss si so* so* so*}", "setting", launch_setting_to_json(outcome->setting),
                      "verdict", verdict_names[outcome->verdict], "samples", outcome->samples, "ms",
                      measured(outcome->ms), "gain", measured(outcome->gain), "worst",
                      measured(outcome->worst)));
    }
    json_object_del(json, "own_ms");
    json_object_update_new(json, json_pack("{si so* so}", "samples", launch->samples, "own_ms",
                                           measured(launch->own_ms), "outcomes", outcomes));
}

void launch_free(struct launch *launch)
{
    free(launch->outcomes);
}

json_t *launch_list_settings(const struct launch *launch, enum launch_verdict verdict)
{
    json_t *list = json_array();

    for (size_t i = 0; i < launch->count; i++)
        if (launch->outcomes[i].verdict == verdict)
            json_array_append_new(list, launch_setting_to_json(launch->outcomes[i].setting));
    return list;
}

struct launch_outcome *launch_find(const struct launch *launch, launch_setting setting)
{
    for (size_t i = 0; i < launch->count; i++)
        if (launch->outcomes[i].setting == setting)
            return &launch->outcomes[i];
    return NULL;
}

struct launch_outcome *launch_find_or_add(struct launch *launch, launch_setting setting)
{
    struct launch_outcome *outcome = launch_find(launch, setting);

    if (outcome)
        return outcome;
    launch->outcomes = memory_grow(launch->outcomes, launch->count, sizeof(*outcome));
    outcome = &launch->outcomes[launch->count++];
    *outcome = (struct launch_outcome){ .setting = setting };
    return outcome;
}
