#include "tables/values/precision_json.h"

int precision_from_json(const json_t *value, enum precision *out, struct fault *fault)
{
    char digits[24];

    *out = PRECISION_ANY;
    if (!json_is_integer(value))
        return value ? precision_parse(json_string_value(value), out, fault) : 0;
    snprintf(digits, sizeof(digits), "%lld", json_integer_value(value));
    return precision_parse(digits, out, fault);
}
