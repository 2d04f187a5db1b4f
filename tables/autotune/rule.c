#include "tables/autotune/rule.h"

#include "tables/base/document.h"

const char *autotune_rule_name(enum autotune_rule_kind kind)
{
    return kind == AUTOTUNE_PIN ? "pin" : "ban";
}

const char *autotune_rule_list_name(enum autotune_rule_kind kind)
{
    return kind == AUTOTUNE_PIN ? "pins" : "bans";
}

int autotune_rule_check(json_t *rule, struct fault *fault)
{
    static const struct field fields[] = {
        { "device", .types = FIELD_TEXT, .required = true },
        { "kernel", .types = FIELD_TEXT, .required = true },
        { "params", .types = FIELD_MAP, .required = true },
        { "key", .types = FIELD_MAP },
        { "precision", .types = FIELD_TEXT },
        { "library_version", .types = FIELD_TEXT },
        { "time", .types = FIELD_NUMBER },
        { "user", .types = FIELD_INTEGER },
        { "node", .types = FIELD_TEXT },
        { 0 },
    };
    json_t *params = json_object_get(rule, "params");

    if (document_check_fields(rule, fields, fault) < 0 || autotune_scope_check(rule, fault) < 0)
        return -1;
    if (json_object_size(params) == 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "params: expected at least one");
    return typed_values_check(params, fault) < 0 ? fault_wrap(fault, "params") : 0;
}

map_key autotune_rule_slot(const json_t *rule, enum autotune_rule_kind kind)
{
    map_key key = autotune_subject_of(rule);

    key = key_add_text(key, document_text(rule, "precision"));
    key = key_add_text(key, document_text(rule, "library_version"));
    key = key_add_number(key, typed_values_key(json_object_get(rule, "key")));
    if (kind == AUTOTUNE_BAN)
        key = key_add_number(key, typed_values_key(json_object_get(rule, "params")));
    return key;
}

void autotune_rule_match(const json_t *rule, const struct autotune_question *question,
                         bool *matches)
{
    const json_t *configs = json_object_get(question->json, "configs");
    const char *name;
    json_t *wanted;

    for (size_t i = 0; i < question->count; i++)
        matches[i] = true;
    json_object_foreach(json_object_get(rule, "params"), name, wanted) {
        const int column = autotune_find_name(json_object_get(question->json, "names"), name);

        for (size_t i = 0; i < question->count; i++) {
            const json_t *config = json_array_get(configs, i);

            matches[i] &= json_equal(
                column < 0 ? json_null() : json_array_get(config, (size_t)column), wanted);
        }
    }
}

static size_t count_limits(const json_t *rule)
{
    return json_object_size(json_object_get(rule, "key")) + !!json_object_get(rule, "precision") +
           !!json_object_get(rule, "library_version");
}

int autotune_rule_compare(const json_t *a, const json_t *b)
{
    const map_key a_content = autotune_rule_slot(a, AUTOTUNE_BAN);
    const map_key b_content = autotune_rule_slot(b, AUTOTUNE_BAN);

    if (count_limits(a) != count_limits(b))
        return count_limits(a) > count_limits(b) ? -1 : 1;
    if (document_number(a, "time") != document_number(b, "time"))
        return document_number(a, "time") > document_number(b, "time") ? -1 : 1;
    return (a_content > b_content) - (a_content < b_content);
}
