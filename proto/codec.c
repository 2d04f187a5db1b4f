#include "proto/codec.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/text.h"

/* Every CODEC_LIST_OF has this layout. It is copied, since its pointer has another type. */
struct any_list {
    char *items;
    size_t count;
};

int codec_expected(const struct codec_decoding *decoding, const char *what)
{
    return fault_set(decoding->fault, FAULT_BAD_REQUEST, "expected %s", what);
}

static struct any_list list_at(const void *value)
{
    struct any_list list;

    memcpy(&list, value, sizeof(list));
    return list;
}

static bool is_empty(const struct codec *type, const char *value)
{
    if (type->kind == CODEC_IS_LIST)
        return list_at(value).count == 0;
    if (type->kind == CODEC_IS_STRUCT) {
        for (size_t i = 0; i < type->count; i++)
            if (!is_empty(type->fields[i].type, value + type->fields[i].offset))
                return false;
        return true;
    }
    if (type->is_empty)
        return type->is_empty(value);
    for (size_t i = 0; i < type->size; i++)
        if (value[i])
            return false;
    return true;
}

static json_t *encode_struct(const struct codec *type, const char *value)
{
    json_t *object = memory_check(json_object());

    for (size_t i = 0; i < type->count; i++) {
        const struct codec_field *field = &type->fields[i];
        json_t *json;

        assert(field->size == field->type->size);
        if (field->presence == CODEC_OPTIONAL && is_empty(field->type, value + field->offset))
            continue;
        json = codec_encode(field->type, value + field->offset);
        if (field->name)
            json_object_set_new(object, field->name, json);
        else
            json_object_update_new(object, json);
    }
    return object;
}

static json_t *encode_list(const struct codec *item, struct any_list list)
{
    json_t *array = memory_check(json_array());

    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, codec_encode(item, list.items + i * item->size));
    return array;
}

json_t *codec_encode(const struct codec *type, const void *value)
{
    switch (type->kind) {
    case CODEC_IS_STRUCT:
        return encode_struct(type, value);
    case CODEC_IS_LIST:
        return encode_list(type->item, list_at(value));
    case CODEC_IS_ENUM:
        return json_string(type->names[*(const int *)value]);
    default:
        return type->encode(value);
    }
}

static int decode(const struct codec *type, void *value, json_t *json,
                  const struct codec_decoding *decoding);

static int decode_field(const struct codec_field *field, char *owner, json_t *object,
                        const struct codec_decoding *decoding)
{
    const struct codec *type = field->type;
    json_t *json;

    assert(field->size == type->size);
    if (!field->name) {
        if (field->presence == CODEC_OPTIONAL && !json_object_get(object, type->fields->name))
            return 0;
        return decode(type, owner + field->offset, object, decoding);
    }
    json = json_object_get(object, field->name);
    if (!json && field->presence == CODEC_REQUIRED)
        return fault_set(decoding->fault, FAULT_BAD_REQUEST, "\"%s\" is missing", field->name);
    if (json && decode(type, owner + field->offset, json, decoding) < 0)
        return fault_wrap(decoding->fault, "%s", field->name);
    return 0;
}

static int decode_struct(const struct codec *type, void *value, json_t *json,
                         const struct codec_decoding *decoding)
{
    if (!json_is_object(json))
        return codec_expected(decoding, "a map");
    for (size_t i = 0; i < type->count; i++)
        if (decode_field(&type->fields[i], value, json, decoding) < 0)
            return -1;
    return 0;
}

static int decode_list(const struct codec *item, void *value, json_t *json,
                       const struct codec_decoding *decoding)
{
    struct any_list list = { .count = json_array_size(json) };

    if (!json_is_array(json))
        return codec_expected(decoding, "a list");
    list.items = arena_new(decoding->arena, list.count, item->size);
    for (size_t i = 0; i < list.count; i++)
        if (decode(item, list.items + i * item->size, json_array_get(json, i), decoding) < 0)
            return fault_wrap(decoding->fault, "entry %zu", i + 1);
    memcpy(value, &list, sizeof(list));
    return 0;
}

static int decode_enum(const struct codec *type, int *value, const char *name,
                       const struct codec_decoding *decoding)
{
    if (!name)
        return codec_expected(decoding, "a name");
    for (size_t i = 0; i < type->count; i++) {
        if (type->names[i] && strcmp(type->names[i], name) == 0) {
            *value = (int)i;
            return 0;
        }
    }
    return fault_set(decoding->fault, FAULT_BAD_REQUEST, "'%.64s' is unknown", name);
}

static int decode(const struct codec *type, void *value, json_t *json,
                  const struct codec_decoding *decoding)
{
    switch (type->kind) {
    case CODEC_IS_STRUCT:
        return decode_struct(type, value, json, decoding);
    case CODEC_IS_LIST:
        return decode_list(type->item, value, json, decoding);
    case CODEC_IS_ENUM:
        return decode_enum(type, value, json_string_value(json), decoding);
    default:
        return type->decode(value, json, decoding);
    }
}

int codec_decode(const struct codec *type, void *value, json_t *json, struct arena *arena,
                 struct fault *fault)
{
    memset(value, 0, type->size);
    return decode(type, value, json, &(struct codec_decoding){ arena, fault });
}

static json_t *encode_flag(const void *value)
{
    return json_boolean(*(const bool *)value);
}

static int decode_flag(void *value, json_t *json, const struct codec_decoding *decoding)
{
    *(bool *)value = json_is_true(json);
    return json_is_boolean(json) ? 0 : codec_expected(decoding, "true or false");
}

static json_t *encode_integer(const void *value)
{
    return json_integer(*(const int64_t *)value);
}

static int decode_integer(void *value, json_t *json, const struct codec_decoding *decoding)
{
    *(int64_t *)value = json_integer_value(json);
    return json_is_integer(json) ? 0 : codec_expected(decoding, "an integer");
}

static json_t *encode_number(const void *value)
{
    return json_real(*(const double *)value);
}

static int decode_number(void *value, json_t *json, const struct codec_decoding *decoding)
{
    *(double *)value = json_number_value(json);
    return json_is_number(json) ? 0 : codec_expected(decoding, "a number");
}

static json_t *encode_json(const void *value)
{
    return json_incref(*(json_t *const *)value);
}

static int decode_json(void *value, json_t *json, const struct codec_decoding *decoding)
{
    (void)decoding;
    *(json_t **)value = json;
    return 0;
}

static json_t *encode_text(const void *value)
{
    char *copy = memory_check(strdup(*(const char *const *)value ?: ""));
    json_t *json = json_string(text_scrub(copy));

    free(copy);
    return json;
}

static int decode_text(void *value, json_t *json, const struct codec_decoding *decoding)
{
    *(const char **)value = json_string_value(json);
    return json_is_string(json) ? 0 : codec_expected(decoding, "text");
}

static json_t *encode_bytes(const void *value)
{
    const char *bytes = *(const char *const *)value ?: "";
    char *text = memory_new(strlen(bytes) + 1, 2), *end = text;
    json_t *json;

    for (const unsigned char *at = (const unsigned char *)bytes; *at; at++) {
        if (*at >= 0x80)
            *end++ = (char)(0xc0 | *at >> 6);
        *end++ = (char)(*at >= 0x80 ? *at & 0xbf : *at);
    }
    json = json_string(text);
    free(text);
    return json;
}

static int decode_bytes(void *value, json_t *json, const struct codec_decoding *decoding)
{
    const unsigned char *at = (const unsigned char *)json_string_value(json);
    char *end;

    if (!at)
        return codec_expected(decoding, "text");
    end = arena_new(decoding->arena, json_string_length(json) + 1, 1);
    *(const char **)value = end;
    while (*at) {
        const unsigned char first = *at++;

        if (first > 0xc3)
            return codec_expected(decoding, "one character for each byte");
        *end++ = (char)(first < 0x80 ? first : first << 6 | (*at++ & 0x3f));
    }
    return 0;
}

const struct codec codec_flag = CODEC_LEAF(bool, encode_flag, decode_flag, NULL);
const struct codec codec_integer = CODEC_LEAF(int64_t, encode_integer, decode_integer, NULL);
const struct codec codec_number = CODEC_LEAF(double, encode_number, decode_number, NULL);
const struct codec codec_json = CODEC_LEAF(json_t *, encode_json, decode_json, NULL);
const struct codec codec_text = CODEC_LEAF(const char *, encode_text, decode_text, NULL);
const struct codec codec_bytes = CODEC_LEAF(const char *, encode_bytes, decode_bytes, NULL);
