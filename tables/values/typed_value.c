#include "tables/values/typed_value.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/memory.h"

static const char separators[] = ", ";

static int check_length(size_t length, struct fault *fault)
{
    if (length == 0 || length > TYPED_MAX_TEXT_BYTES)
        return fault_set(fault, FAULT_BAD_REQUEST, "expected text of 1 to %d bytes",
                         TYPED_MAX_TEXT_BYTES);
    return 0;
}

int typed_text_check(const json_t *text, struct fault *fault)
{
    return check_length(json_string_length(text), fault);
}

int typed_value_check(const json_t *value, struct fault *fault)
{
    if (json_is_object(value) || json_is_array(value))
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "a value must be a number, text, true, false or null");
    if (json_string_length(value) > TYPED_MAX_TEXT_BYTES)
        return fault_set(fault, FAULT_BAD_REQUEST, "a value is over %d bytes",
                         TYPED_MAX_TEXT_BYTES);
    return 0;
}

map_key typed_pair_key(map_key name, const json_t *value)
{
    const double real = json_real_value(value) + 0.0; /* makes -0.0 into 0.0, which it equals */
    map_key key = key_add_byte(name, json_typeof(value));

    if (json_is_string(value))
        key = key_add_text(key, json_string_value(value));
    if (json_is_real(value))
        key = key_add_bytes(key, &real, sizeof(real));
    return key_add_number(key_add_number(key, (uint64_t)json_integer_value(value)), name);
}

int typed_values_check(json_t *values, struct fault *fault)
{
    const char *name;
    json_t *value;

    if (json_object_size(values) > TYPED_MAX_NAMES)
        return fault_set(fault, FAULT_BAD_REQUEST, "more than %d names", TYPED_MAX_NAMES);
    json_object_foreach(values, name, value) {
        if (check_length(strlen(name), fault) < 0)
            return fault_wrap(fault, "a name");
        if (typed_value_check(value, fault) < 0)
            return fault_wrap(fault, "%.64s", name);
    }
    return 0;
}

map_key typed_values_key(json_t *values)
{
    map_key sum = 0;
    const char *name;
    json_t *value;

    json_object_foreach(values, name, value)
        sum += typed_pair_key(key_add_text(KEY_START, name), value);
    return sum;
}

bool typed_values_include(const json_t *whole, json_t *part)
{
    const char *name;
    json_t *value;

    json_object_foreach(part, name, value)
        if (!json_equal(json_object_get(whole, name) ?: json_null(), value))
            return false;
    return true;
}

/* A number, or a constant as JSON or Python spells it. NULL for any other word. */
static json_t *parse_literal(const char *word, size_t length)
{
    static const char *const spellings[][2] = {
        { "True", "true" },
        { "False", "false" },
        { "None", "null" },
    };

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strlen(spellings[i][0]) == length && memcmp(word, spellings[i][0], length) == 0)
            return json_loads(spellings[i][1], JSON_DECODE_ANY, NULL);
    return json_loadb(word, length, JSON_DECODE_ANY, NULL);
}

static bool needs_no_quotes(const char *text)
{
    json_auto_t *literal = parse_literal(text, strlen(text));

    for (const char *at = text; *at; at++)
        if ((unsigned char)*at <= ' ' || strchr(",=\"", *at))
            return false;
    return *text && !literal;
}

char *typed_value_format(const json_t *value)
{
    if (!value || json_is_string(value))
        return memory_printf("%s", json_string_value(value) ?: "");
    for (int digits = DBL_DIG;; digits++) {
        char *text = memory_check(
            json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(digits)));

        if (!json_is_real(value) || strtod(text, NULL) == json_real_value(value))
            return text;
        free(text);
    }
}

void typed_write_json(FILE *out, const json_t *json)
{
    const size_t flags = JSON_ENCODE_ANY | JSON_ENSURE_ASCII;
    AUTO_FREE char *brief = memory_check(json_dumps(json, flags | JSON_REAL_PRECISION(15)));
    json_auto_t *read_back = json_loads(brief, JSON_DECODE_ANY, NULL);

    if (json_equal(read_back, json))
        fputs(brief, out);
    else
        json_dumpf(json, out, flags);
}

static void print_value(FILE *out, const json_t *value)
{
    if (json_is_string(value) && needs_no_quotes(json_string_value(value)))
        fputs(json_string_value(value), out);
    else
        typed_write_json(out, value);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

char *typed_values_format(json_t *values)
{
    const char **names = memory_new(json_object_size(values) + 1, sizeof(*names)), *name;
    size_t count = 0, size;
    json_t *value;
    char *text;
    FILE *out = memory_check(open_memstream(&text, &size));

    json_object_foreach(values, name, value)
        names[count++] = name;
    qsort(names, count, sizeof(*names), compare_names);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "%s%s=", i ? "," : "", names[i]);
        print_value(out, json_object_get(values, names[i]));
    }
    fclose(out);
    free(names);
    return text;
}

/* A string goes on over commas, as in "ORDER=row,column", until the next name. */
static size_t measure_string(const char *text)
{
    size_t length = strcspn(text, separators), word;

    while (text[length] == ',' && (word = strcspn(text + length + 1, "=, ")) &&
           text[length + 1 + word] != '=')
        length += 1 + word;
    return length;
}

/* Moves `text` past the value. NULL if there is none. */
static json_t *parse_value(const char **text)
{
    const char *start = *text;
    size_t length = strcspn(start, separators);
    json_error_t error;
    json_t *value;

    if (length == 0)
        return NULL;
    if (*start == '"') {
        value = json_loads(start, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
        *text += value ? error.position : 0;
        return value;
    }
    value = parse_literal(start, length);
    if (!value)
        length = measure_string(start);
    *text += length;
    return value ?: json_stringn(start, length);
}

static int parse_pair(const char **text, json_t *values, struct fault *fault)
{
    const char *name = *text;
    const size_t length = strcspn(name, "=, ");
    json_t *value;

    if (length == 0 || name[length] != '=')
        return fault_set(fault, FAULT_BAD_REQUEST, "expected NAME=VALUE at '%.40s'", name);
    if (json_object_getn(values, name, length))
        return fault_set(fault, FAULT_BAD_REQUEST, "%.*s is given twice", (int)length, name);
    *text += length + 1;
    value = parse_value(text);
    if (json_object_setn_new(values, name, length, value) < 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "expected a value in UTF-8 at '%.40s'", name);
    return 0;
}

int typed_values_parse(const char *text, json_t **values, struct fault *fault)
{
    json_auto_t *parsed = json_object();

    while (*(text += strspn(text, separators)))
        if (parse_pair(&text, parsed, fault) < 0)
            return -1;
    if (typed_values_check(parsed, fault) < 0)
        return -1;
    *values = json_incref(parsed);
    return 0;
}
