#include "client/lib/params.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_TEXT_BYTES = 4096, /* of one field; with the rest, this bounds the cache */
};

static const char *const info_fields[PARAMS_INFO_FIELDS] = {
    "kernel", "device", "precision", "match", "origin", "source", "verified",
};

static const struct {
    const char *wire_code, *text;
} errors[] = {
    [0] = { "", "success" },
    [-PARAMD_ENODAEMON] = { "", "no paramd is running" },
    [-PARAMD_ETIMEOUT] = { "", "paramd did not answer in time" },
    [-PARAMD_EINVAL] = { "bad_request", "an argument is malformed" },
    [-PARAMD_EKERNEL] = { "unknown_kernel", "unknown kernel" },
    [-PARAMD_EDEVICE] = { "unknown_device", "no such installed device" },
    [-PARAMD_EAMBIGUOUS] = { "ambiguous", "the name could be several kernels or devices" },
    [-PARAMD_ENOMATCH] = { "no_match", "no row answers for this device" },
    [-PARAMD_EBUSY] = { "busy", "paramd is busy" },
    [-PARAMD_EPROTOCOL] = { "", "paramd's reply made no sense" },
    [-PARAMD_ENOMEM] = { "", "out of memory" },
    [-PARAMD_EREFUSED] = { "", "the kernel cache refused" },
};

int params_error_code(const char *wire_code)
{
    for (int code = PARAMD_EINVAL; code >= PARAMD_EBUSY; code--)
        if (strcmp(errors[-code].wire_code, wire_code) == 0)
            return code;
    return PARAMD_EPROTOCOL;
}

const char *paramd_strerror(int code)
{
    return code <= 0 && code >= PARAMD_EREFUSED ? errors[-code].text : "unknown error";
}

static uint32_t keep_text(paramd_params *params, const char *text)
{
    const uint32_t offset = (uint32_t)params->text.size;

    if (text)
        buffer_append(&params->text, text, strnlen(text, MAX_TEXT_BYTES));
    buffer_append(&params->text, "", 1);
    return offset;
}

/* These go to a compiler, so nothing else is accepted, even from the daemon. */
#define WORD_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static bool is_identifier(const char *name)
{
    const size_t length = strspn(name, WORD_BYTES);

    return length > 0 && length < 64 && !name[length];
}

static int keep_define(paramd_params *params, const msgpack_object *macros, const char *name,
                       const char *value)
{
    const char *macro = object_text(object_field(macros, name)) ?: name;
    const char *parts[] = { params->text.size > params->defines ? " -D" : "-D", macro, "=", value };

    if (!is_identifier(macro) || !value || value[strspn(value, WORD_BYTES ".+-/:")])
        return PARAMD_EPROTOCOL;
    for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++)
        buffer_append(&params->text, parts[i], strlen(parts[i]));
    return 0;
}

static int keep_defines(paramd_params *params, const msgpack_object_kv *pairs,
                        const msgpack_object *answer)
{
    const msgpack_object *macros = object_field(answer, "macros");
    const msgpack_object *texts = object_field(answer, "label_defines");
    const size_t text_count = texts && texts->type == MSGPACK_OBJECT_MAP ? texts->via.map.size : 0;
    int r = 0;

    params->defines = (uint32_t)params->text.size;
    for (size_t i = 0; i < params->count && r == 0; i++) {
        char digits[24];

        snprintf(digits, sizeof(digits), "%" PRId64, params->pairs[i].value);
        r = keep_define(params, macros, object_text(&pairs[i].key), digits);
    }
    for (size_t i = 0; i < text_count && r == 0; i++)
        r = keep_define(params, macros, object_text(&texts->via.map.ptr[i].key),
                        object_text(&texts->via.map.ptr[i].val));
    keep_text(params, NULL);
    return params->text.failed ? PARAMD_ENOMEM : r;
}

static bool keep_label(paramd_params *params, struct params_label *label,
                       const msgpack_object *value)
{
    label->text = keep_text(params, object_text(value));
    switch (value->type) {
    case MSGPACK_OBJECT_NIL:
        label->type = PARAMD_LABEL_NULL;
        return true;
    case MSGPACK_OBJECT_BOOLEAN:
        label->type = PARAMD_LABEL_BOOL;
        label->number = value->via.boolean;
        return true;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        label->type = PARAMD_LABEL_REAL;
        label->number = value->via.f64;
        return true;
    case MSGPACK_OBJECT_STR:
        label->type = PARAMD_LABEL_TEXT;
        return true;
    default:
        return false;
    }
}

static int keep_labels(paramd_params *params, const msgpack_object *map)
{
    if (!map || map->type != MSGPACK_OBJECT_MAP || map->via.map.size == 0)
        return 0;
    if (map->via.map.size > PARAMS_MAX)
        return PARAMD_EPROTOCOL;
    params->labels = calloc(map->via.map.size, sizeof(*params->labels));
    if (!params->labels)
        return PARAMD_ENOMEM;
    params->label_count = map->via.map.size;
    for (size_t i = 0; i < params->label_count; i++) {
        params->labels[i].name = keep_text(params, object_text(&map->via.map.ptr[i].key));
        if (!keep_label(params, &params->labels[i], &map->via.map.ptr[i].val))
            return PARAMD_EPROTOCOL;
    }
    return 0;
}

static int keep_answer(paramd_params *params, const msgpack_object *answer,
                       const msgpack_object_kv *pairs)
{
    for (size_t i = 0; i < PARAMS_INFO_FIELDS; i++)
        params->info[i] = keep_text(params, object_text(object_field(answer, info_fields[i])));
    for (size_t i = 0; i < params->count; i++) {
        if (!is_identifier(object_text(&pairs[i].key)) ||
            !object_integer(&pairs[i].val, &params->pairs[i].value))
            return PARAMD_EPROTOCOL;
        params->pairs[i].name = keep_text(params, object_text(&pairs[i].key));
    }
    return keep_labels(params, object_field(answer, "labels"))
               ?: keep_defines(params, pairs, answer);
}

int params_from_reply(const struct message *reply, paramd_params **out)
{
    const msgpack_object *map = reply->error_code ? NULL : object_field(reply->body, "params");
    paramd_params *params;
    int r = 0;

    if (!reply->error_code &&
        (!map || map->type != MSGPACK_OBJECT_MAP || map->via.map.size > PARAMS_MAX))
        return PARAMD_EPROTOCOL;
    params = calloc(1, sizeof(*params) + (map ? map->via.map.size : 0) * sizeof(*params->pairs));
    if (!params)
        return PARAMD_ENOMEM;
    atomic_init(&params->references, 1);
    if (map) {
        params->count = map->via.map.size;
        r = keep_answer(params, reply->body, map->via.map.ptr);
    } else {
        params->code = params_error_code(reply->error_code);
    }
    if (r < 0)
        paramd_params_free(params);
    else
        *out = params;
    return r;
}

void paramd_params_free(paramd_params *params)
{
    if (!params || atomic_fetch_sub_explicit(&params->references, 1, memory_order_acq_rel) > 1)
        return;
    buffer_free(&params->text);
    free(params->labels);
    free(params);
}

size_t paramd_params_count(const paramd_params *params)
{
    return params ? params->count : 0;
}

const char *paramd_params_at(const paramd_params *params, size_t index, int64_t *value)
{
    if (!params || index >= params->count)
        return NULL;
    if (value)
        *value = params->pairs[index].value;
    return params->text.data + params->pairs[index].name;
}

const char *paramd_params_label_at(const paramd_params *params, size_t index, int *type,
                                   double *number, const char **text)
{
    const struct params_label *label;

    if (!params || index >= params->label_count)
        return NULL;
    label = &params->labels[index];
    if (type)
        *type = label->type;
    if (number)
        *number = label->number;
    if (text)
        *text = params->text.data + label->text;
    return params->text.data + label->name;
}

int64_t paramd_params_get(const paramd_params *params, const char *name, int64_t fallback)
{
    for (size_t i = 0; params && name && i < params->count; i++)
        if (strcmp(params->text.data + params->pairs[i].name, name) == 0)
            return params->pairs[i].value;
    return fallback;
}

const char *paramd_params_info(const paramd_params *params, const char *field)
{
    for (size_t i = 0; params && field && i < PARAMS_INFO_FIELDS; i++)
        if (strcmp(info_fields[i], field) == 0 && params->text.data[params->info[i]])
            return params->text.data + params->info[i];
    return NULL;
}

const char *paramd_params_defines(const paramd_params *params)
{
    return params ? params->text.data + params->defines : "";
}
