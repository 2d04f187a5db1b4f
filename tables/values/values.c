#include "tables/values/values.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/memory.h"
#include "tables/base/text.h"
#include "tables/values/typed_value.h"

int values_check_name(const char *name, struct fault *fault)
{
    const size_t length = text_word_length(name);

    if (length == 0 || name[length] || isdigit((unsigned char)name[0]))
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "'%s' is not a name: use letters, digits and '_', and no digit first",
                         name);
    if (length > VALUE_NAME_MAX)
        return fault_set(fault, FAULT_BAD_REQUEST, "the name '%.20s...' is over %d characters",
                         name, VALUE_NAME_MAX);
    return 0;
}

int values_find(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (names[i][0] == name[0] && strcmp(names[i], name) == 0)
            return (int)i;
    return -1;
}

int64_t values_get(const struct values *values, const char *name, int64_t fallback)
{
    const int at = values_find(values->names, values->count, name);

    return at < 0 ? fallback : values->numbers[at];
}

void values_set(struct values *values, const char *name, int64_t number)
{
    int at = values_find(values->names, values->count, name);

    if (at < 0) {
        assert(values->count < VALUES_MAX);
        at = (int)values->count++;
        values->names[at] = name;
    }
    values->numbers[at] = number;
}

bool values_contain(const struct values *values, const struct values *part)
{
    for (size_t i = 0; i < part->count; i++)
        if (values_get(values, part->names[i], ~part->numbers[i]) != part->numbers[i])
            return false;
    return true;
}

map_key values_key(const struct values *values)
{
    map_key sum = KEY_START;

    for (size_t i = 0; i < values->count; i++) {
        const map_key name = key_add_text(KEY_START, values->names[i]);

        sum += key_add_number(key_add_number(name, (uint64_t)values->numbers[i]), name);
    }
    return sum;
}

int values_from_json(struct values *values, json_t *object, struct fault *fault)
{
    const char *name;
    json_t *number;

    values->count = 0;
    if (object && !json_is_object(object))
        return fault_set(fault, FAULT_BAD_REQUEST, "expected a map of names to integers");
    if (json_object_size(object) > VALUES_MAX)
        return fault_set(fault, FAULT_BAD_REQUEST, "more than %d names", VALUES_MAX);
    json_object_foreach(object, name, number) {
        if (values_check_name(name, fault) < 0)
            return -1;
        if (!json_is_integer(number))
            return fault_set(fault, FAULT_BAD_REQUEST, "%s must be an integer", name);
        values->names[values->count] = name;
        values->numbers[values->count++] = json_integer_value(number);
    }
    return 0;
}

json_t *values_to_json(const struct values *values)
{
    json_t *object = json_object();

    for (size_t i = 0; i < values->count; i++)
        json_object_set_new(object, values->names[i], json_integer(values->numbers[i]));
    return object;
}

static int parse_pair(json_t *object, char *pair, char joint, struct fault *fault)
{
    char *digits = strrchr(pair, joint), *end;
    long long number;

    if (!digits)
        return fault_set(fault, FAULT_BAD_REQUEST, "'%s' is not NAME=INTEGER", pair);
    *digits++ = '\0';
    if (values_check_name(pair, fault) < 0)
        return -1;
    errno = 0;
    number = strtoll(digits, &end, 10);
    if (end == digits || *end || errno)
        return fault_set(fault, FAULT_BAD_REQUEST, "%s must be a 64-bit integer, not '%s'", pair,
                         digits);
    if (json_object_get(object, pair))
        return fault_set(fault, FAULT_BAD_REQUEST, "%s is given twice", pair);
    return json_object_set_new(object, pair, json_integer(number));
}

int values_parse(const char *text, json_t **object, struct fault *fault)
{
    const bool is_variant = !strchr(text, '=');
    const char *separators = is_variant ? ". \t\r\n" : ", \t\r\n";
    json_auto_t *parsed = json_object();
    AUTO_FREE char *copy = memory_check(strdup(text));
    char *rest;

    for (char *pair = strtok_r(copy, separators, &rest); pair;
         pair = strtok_r(NULL, separators, &rest))
        if (parse_pair(parsed, pair, is_variant ? '_' : '=', fault) < 0)
            return -1;
    if (json_object_size(parsed) == 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "expected NAME=INTEGER pairs");
    *object = json_incref(parsed);
    return 0;
}

char *values_format_json(json_t *object)
{
    const char *name, *between = "";
    char *text = NULL;
    json_t *value;
    size_t size;
    FILE *out = memory_check(open_memstream(&text, &size));

    json_object_foreach(object, name, value) {
        AUTO_FREE char *shown = typed_value_format(value);

        fprintf(out, "%s%s=%s", between, name, shown);
        between = " ";
    }
    fclose(out);
    return memory_check(text);
}

char *values_format(const struct values *values)
{
    json_auto_t *object = values_to_json(values);

    return values_format_json(object);
}

int labels_check(json_t *labels, const json_t *params, struct fault *fault)
{
    const char *name;
    json_t *value;

    if (json_object_size(labels) > VALUES_MAX)
        return fault_set(fault, FAULT_BAD_FILE, "more than %d", VALUES_MAX);
    json_object_foreach(labels, name, value) {
        if (values_check_name(name, fault) < 0)
            return -1;
        if (json_is_integer(value))
            return fault_set(fault, FAULT_BAD_FILE, "%s is an integer, and belongs in \"params\"",
                             name);
        if (json_object_get(params, name))
            return fault_set(fault, FAULT_BAD_FILE, "%s is in \"params\" too", name);
    }
    return typed_values_check(labels, fault);
}
