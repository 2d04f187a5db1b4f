#include "proto/codec_types.h"

#include "tables/calls/routine_call.h"
#include "tables/device/names.h"
#include "tables/rows/row_set_json.h"
#include "tables/values/precision.h"
#include "tables/values/verdict.h"

/* Anything but text reads as a name that nothing has. */
static const char *name_in(const json_t *json)
{
    return json_string_value(json) ?: "";
}

static json_t *encode_values(const void *value)
{
    return values_to_json(value);
}

static int decode_values(void *value, json_t *json, const struct codec_decoding *decoding)
{
    return values_from_json(value, json, decoding->fault);
}

static bool has_no_values(const void *value)
{
    return ((const struct values *)value)->count == 0;
}

static json_t *encode_row_set(const void *value)
{
    return row_set_to_json(value);
}

static int decode_row_set(void *value, json_t *json, const struct codec_decoding *decoding)
{
    return row_set_add_json(value, json, decoding->fault);
}

static bool has_no_rows(const void *value)
{
    return ((const struct row_set *)value)->count == 0;
}

static json_t *encode_routine(const void *value)
{
    return json_string((*(const struct routine *const *)value)->name);
}

static int decode_routine(void *value, json_t *json, const struct codec_decoding *decoding)
{
    const struct routine *routine = routine_find(name_in(json));

    *(const struct routine **)value = routine;
    return routine ? 0 : codec_expected(decoding, "a routine's name");
}

static json_t *encode_call(const void *value)
{
    char text[CALL_TEXT_BYTES];

    return json_string(routine_call_format(value, text));
}

static int decode_call(void *value, json_t *json, const struct codec_decoding *decoding)
{
    return routine_call_parse(value, name_in(json), decoding->fault);
}

static bool is_no_call(const void *value)
{
    return !((const struct routine_call *)value)->kind.routine;
}

static json_t *encode_fault_code(const void *value)
{
    return json_string(fault_code_name(*(const enum fault_code *)value));
}

static int decode_fault_code(void *value, json_t *json, const struct codec_decoding *decoding)
{
    *(enum fault_code *)value = fault_code_parse(name_in(json));
    return json_is_string(json) ? 0 : codec_expected(decoding, "a name");
}

static json_t *encode_device_type(const void *value)
{
    return json_string(device_type_name(*(const enum device_type *)value));
}

static int decode_device_type(void *value, json_t *json, const struct codec_decoding *decoding)
{
    return device_type_parse(name_in(json), value, decoding->fault);
}

static json_t *encode_precision(const void *value)
{
    return json_string(precision_name(*(const enum precision *)value));
}

static int decode_precision(void *value, json_t *json, const struct codec_decoding *decoding)
{
    return precision_parse(name_in(json), value, decoding->fault);
}

static json_t *encode_precisions(const void *value)
{
    json_t *list = json_array();

    for (enum precision each = PRECISION_HALF; each < PRECISION_COUNT; each++)
        if (*(const unsigned *)value & PRECISION_BIT(each))
            json_array_append_new(list, encode_precision(&each));
    return list;
}

static int decode_precisions(void *value, json_t *json, const struct codec_decoding *decoding)
{
    if (!json_is_array(json))
        return codec_expected(decoding, "a list");
    for (size_t i = 0; i < json_array_size(json); i++) {
        enum precision precision;

        if (decode_precision(&precision, json_array_get(json, i), decoding) < 0)
            return -1;
        *(unsigned *)value |= PRECISION_BIT(precision);
    }
    return 0;
}

const struct codec codec_values =
    CODEC_LEAF(struct values, encode_values, decode_values, has_no_values);
const struct codec codec_row_set =
    CODEC_LEAF(struct row_set, encode_row_set, decode_row_set, has_no_rows);
const struct codec codec_routine =
    CODEC_LEAF(const struct routine *, encode_routine, decode_routine, NULL);
const struct codec codec_call =
    CODEC_LEAF(struct routine_call, encode_call, decode_call, is_no_call);
const struct codec codec_verdict = CODEC_ENUM(verdict_names, VERDICT_COUNT);
const struct codec codec_fault_code =
    CODEC_LEAF(enum fault_code, encode_fault_code, decode_fault_code, NULL);
const struct codec codec_device_type =
    CODEC_LEAF(enum device_type, encode_device_type, decode_device_type, NULL);
const struct codec codec_precision =
    CODEC_LEAF(enum precision, encode_precision, decode_precision, NULL);
const struct codec codec_precisions =
    CODEC_LEAF(unsigned, encode_precisions, decode_precisions, NULL);
