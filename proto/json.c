#include "proto/json.h"

#include <math.h>
#include <stdlib.h>

#include "proto/frame.h"
#include "proto/message.h"
#include "tables/base/memory.h"

enum {
    MAX_DEPTH = FRAME_REPLY_DEPTH - 6, /* leaves room for the message around the value */
};

static void pack_as_text(struct buffer *out, const json_t *value)
{
    char *text = memory_check(json_dumps(value, JSON_COMPACT));

    pack_text(out, text);
    free(text);
}

static void pack_nested(struct buffer *out, json_t *value, int depth)
{
    const char *key;
    json_t *item;
    size_t i;

    if (depth == MAX_DEPTH && (json_is_object(value) || json_is_array(value))) {
        pack_as_text(out, value);
        return;
    }
    switch (value ? json_typeof(value) : JSON_NULL) {
    case JSON_OBJECT:
        pack_map(out, json_object_size(value));
        json_object_foreach(value, key, item) {
            pack_text(out, key);
            pack_nested(out, item, depth + 1);
        }
        break;
    case JSON_ARRAY:
        pack_array(out, json_array_size(value));
        json_array_foreach(value, i, item)
            pack_nested(out, item, depth + 1);
        break;
    case JSON_STRING:
        pack_text(out, json_string_value(value));
        break;
    case JSON_INTEGER:
        pack_integer(out, json_integer_value(value));
        break;
    case JSON_REAL:
        msgpack_pack_double(PACKER(out), json_real_value(value));
        break;
    case JSON_TRUE:
        pack_true(out);
        break;
    case JSON_FALSE:
        msgpack_pack_false(PACKER(out));
        break;
    case JSON_NULL:
        pack_nil(out);
        break;
    }
}

void pack_json(struct buffer *out, json_t *value)
{
    pack_nested(out, value, 0);
}

json_t *object_to_json(const msgpack_object *object)
{
    json_t *value;
    int64_t number;

    if (!object)
        return json_null();
    switch (object->type) {
    case MSGPACK_OBJECT_MAP:
        value = json_object();
        for (size_t i = 0; i < object->via.map.size; i++)
            json_object_set_new(value, object_text(&object->via.map.ptr[i].key),
                                object_to_json(&object->via.map.ptr[i].val));
        return value;
    case MSGPACK_OBJECT_ARRAY:
        value = json_array();
        for (size_t i = 0; i < object->via.array.size; i++)
            json_array_append_new(value, object_to_json(&object->via.array.ptr[i]));
        return value;
    case MSGPACK_OBJECT_STR:
        return json_string(object_text(object));
    case MSGPACK_OBJECT_BOOLEAN:
        return json_boolean(object->via.boolean);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return json_real(object->via.f64) ?: json_null();
    default:
        return object_integer(object, &number) ? json_integer(number) : json_null();
    }
}

bool object_fits_json(const msgpack_object *object)
{
    bool fits = true;
    int64_t number;

    switch (object->type) {
    case MSGPACK_OBJECT_MAP:
        for (size_t i = 0; i < object->via.map.size; i++)
            fits &= object_fits_json(&object->via.map.ptr[i].val);
        return fits;
    case MSGPACK_OBJECT_ARRAY:
        for (size_t i = 0; i < object->via.array.size; i++)
            fits &= object_fits_json(&object->via.array.ptr[i]);
        return fits;
    case MSGPACK_OBJECT_NIL:
    case MSGPACK_OBJECT_STR:
    case MSGPACK_OBJECT_BOOLEAN:
        return true;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return isfinite(object->via.f64);
    default:
        return object_integer(object, &number);
    }
}
