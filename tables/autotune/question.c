#include "tables/autotune/question.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/values/precision.h"

static const char *const texts[] = { "kernel", "device", "source", "library_version", "precision" };

bool autotune_is_kernel_name(const char *name)
{
    return name && strncmp(name, AUTOTUNE_PREFIX, strlen(AUTOTUNE_PREFIX)) == 0 &&
           name[strlen(AUTOTUNE_PREFIX)];
}

map_key autotune_subject(const char *device, const char *kernel)
{
    return key_add_text(key_add_text(KEY_START, device), kernel);
}

map_key autotune_subject_of(const json_t *json)
{
    return autotune_subject(document_text(json, "device"), document_text(json, "kernel"));
}

static int rename_precision(json_t *json, struct fault *fault)
{
    const char *stated = document_text(json, "precision");
    enum precision precision;

    if (!stated)
        return 0;
    if (precision_parse(stated, &precision, fault) < 0)
        return -1;
    if (strcmp(stated, precision_name(precision)) != 0)
        json_object_set_new(json, "precision", json_string(precision_name(precision)));
    return 0;
}

int autotune_scope_check(json_t *json, struct fault *fault)
{
    const char *kernel = document_text(json, "kernel");

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const json_t *text = json_object_get(json, texts[i]);

        if (text && typed_text_check(text, fault) < 0)
            return fault_wrap(fault, "%s", texts[i]);
    }
    if (kernel && !autotune_is_kernel_name(kernel))
        return fault_set(
            fault, FAULT_BAD_REQUEST,
            "a Triton kernel's name is " AUTOTUNE_PREFIX "MODULE.FUNCTION, not '%.100s'", kernel);
    if (typed_values_check(json_object_get(json, "key"), fault) < 0)
        return fault_wrap(fault, "key");
    return rename_precision(json, fault);
}

/* Whether `rounded` is the integer `exact`, taken to the nearest power of the square root of 2. */
static bool is_band_of(const json_t *rounded, const json_t *exact)
{
    const double size = (double)json_integer_value(exact);

    return json_is_integer(rounded) && json_integer_value(exact) != 0 &&
           fabs(json_number_value(rounded) -
                copysign(exp2(round(2 * log2(fabs(size))) / 2), size)) < 1;
}

bool autotune_is_within(const json_t *json, const json_t *filter)
{
    const char *name;
    json_t *value;

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const json_t *wanted = json_object_get(filter, texts[i]);

        if (wanted && !json_equal(wanted, json_object_get(json, texts[i])))
            return false;
    }
    json_object_foreach(json_object_get(filter, "key"), name, value) {
        const json_t *held = json_object_get(json_object_get(json, "key"), name) ?: json_null();

        if (!json_equal(held, value) && !(autotune_is_launch(json) && is_band_of(held, value)))
            return false;
    }
    return true;
}

int autotune_find_name(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strcmp(json_string_value(json_array_get(names, i)), name) == 0)
            return (int)i;
    return -1;
}

static int read_names(const json_t *names, map_key keys[TYPED_MAX_NAMES], struct fault *fault)
{
    json_t *name;
    size_t i;

    if (json_array_size(names) == 0 || json_array_size(names) > TYPED_MAX_NAMES)
        return fault_set(fault, FAULT_BAD_REQUEST, "expected 1 to %d", TYPED_MAX_NAMES);
    json_array_foreach(names, i, name) {
        if (typed_text_check(name, fault) < 0)
            return -1;
        if (autotune_find_name(names, json_string_value(name)) != (int)i)
            return fault_set(fault, FAULT_BAD_REQUEST, "%.64s is listed twice",
                             json_string_value(name));
        keys[i] = key_add_text(KEY_START, json_string_value(name));
    }
    return 0;
}

static int read_config(const json_t *config, const map_key *names, size_t count, map_key *key,
                       struct fault *fault)
{
    if (json_array_size(config) != count)
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "expected a list of %zu values, one for each name", count);
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_array_get(config, i);

        if (typed_value_check(value, fault) < 0)
            return -1;
        if (!json_is_null(value))
            *key += typed_pair_key(names[i], value);
    }
    return 0;
}

static map_key id_of(const json_t *json, map_key subject)
{
    map_key key = key_add_text(subject, document_text(json, "source"));

    key = key_add_text(key, document_text(json, "library_version"));
    return key_add_number(key, typed_values_key(json_object_get(json, "key")));
}

int autotune_question_read(struct autotune_question *question, json_t *json, struct fault *fault)
{
    const json_t *names = json_object_get(json, "names"), *list = json_object_get(json, "configs");
    const size_t count = json_array_size(list);
    map_key name_keys[TYPED_MAX_NAMES] = { 0 }, *configs, subject;

    if (autotune_scope_check(json, fault) < 0)
        return -1;
    if (read_names(names, name_keys, fault) < 0)
        return fault_wrap(fault, "names");
    if (count == 0 || count > AUTOTUNE_MAX_CONFIGS)
        return fault_set(fault, FAULT_BAD_REQUEST, "configs: expected 1 to %d",
                         AUTOTUNE_MAX_CONFIGS);
    configs = memory_new(count, sizeof(*configs));
    for (size_t i = 0; i < count; i++) {
        if (read_config(json_array_get(list, i), name_keys, json_array_size(names), &configs[i],
                        fault) < 0) {
            free(configs);
            return fault_wrap(fault, "configs: item %zu", i + 1);
        }
    }
    subject = autotune_subject_of(json);
    *question = (struct autotune_question){ json_incref(json), subject, id_of(json, subject),
                                            configs, count };
    return 0;
}

void autotune_question_free(struct autotune_question *question)
{
    json_decref(question->json);
    free(question->configs);
    *question = (struct autotune_question){ 0 };
}

json_t *autotune_config(const json_t *json, size_t index)
{
    const json_t *names = json_object_get(json, "names");
    json_t *config = json_object(), *value;
    size_t i;

    json_array_foreach(json_array_get(json_object_get(json, "configs"), index), i, value)
        if (!json_is_null(value))
            json_object_set(config, json_string_value(json_array_get(names, i)), value);
    return config;
}
