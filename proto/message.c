#include "proto/message.h"

enum {
    /* Keeps the search for repeated keys cheap. No method takes a larger map. */
    MAX_REQUEST_KEYS = 64,
};

static const char *prepare(msgpack_object *object, bool is_request, msgpack_zone *zone);

static const char *prepare_text(msgpack_object_str *text, msgpack_zone *zone)
{
    char *copy;

    if (!text_is_valid(text->ptr, text->size))
        return "text must be UTF-8, without NUL bytes";
    copy = msgpack_zone_malloc_no_align(zone, text->size + 1);
    if (!copy)
        return "out of memory";
    if (text->size) /* msgpack-c leaves an empty string's pointer NULL */
        memcpy(copy, text->ptr, text->size);
    copy[text->size] = '\0';
    text->ptr = copy;
    return NULL;
}

static bool repeats_key(const msgpack_object_kv *pairs, size_t last)
{
    const msgpack_object_str *key = &pairs[last].key.via.str;

    for (size_t i = 0; i < last; i++)
        if (pairs[i].key.via.str.size == key->size && !strcmp(pairs[i].key.via.str.ptr, key->ptr))
            return true;
    return false;
}

static const char *prepare_map(msgpack_object_map *map, bool is_request, msgpack_zone *zone)
{
    const char *problem = NULL;

    if (is_request && map->size > MAX_REQUEST_KEYS)
        return "a map has more than 64 keys";
    for (size_t i = 0; i < map->size && !problem; i++) {
        if (map->ptr[i].key.type != MSGPACK_OBJECT_STR)
            return "the keys of a map must be text";
        problem = prepare_text(&map->ptr[i].key.via.str, zone)
                      ?: prepare(&map->ptr[i].val, is_request, zone);
        if (!problem && is_request && repeats_key(map->ptr, i))
            return "a map has the same key twice";
    }
    return problem;
}

/* Checks what msgpack-c lets through, and terminates the strings. */
static const char *prepare(msgpack_object *object, bool is_request, msgpack_zone *zone)
{
    const char *problem = NULL;

    if (object->type == MSGPACK_OBJECT_STR)
        return prepare_text(&object->via.str, zone);
    if (object->type == MSGPACK_OBJECT_MAP)
        return prepare_map(&object->via.map, is_request, zone);
    if (object->type == MSGPACK_OBJECT_ARRAY)
        for (size_t i = 0; i < object->via.array.size && !problem; i++)
            problem = prepare(&object->via.array.ptr[i], is_request, zone);
    return problem;
}

static const char *read_call(struct message *message, const msgpack_object parts[2])
{
    const msgpack_object_array *list = &parts[1].via.array;

    message->name = object_text(&parts[0]);
    if (!message->name)
        return "the method must be text";
    if (parts[1].type != MSGPACK_OBJECT_ARRAY || list->size > 1 ||
        (list->size == 1 && list->ptr[0].type != MSGPACK_OBJECT_MAP))
        return "the arguments must be [] or a list of one map";
    message->body = list->size ? &list->ptr[0] : NULL;
    return NULL;
}

static const char *read_outcome(struct message *message, const msgpack_object parts[2])
{
    message->body = &parts[1];
    if (parts[0].type == MSGPACK_OBJECT_NIL)
        return NULL;
    message->error_code = object_text(object_field(&parts[0], "code"));
    message->error_message = object_text(object_field(&parts[0], "message"));
    return message->error_code && message->error_message ? NULL : "an error lacks its code or text";
}

const char *message_decode(struct message *message, const char *frame, size_t size,
                           msgpack_zone *zone)
{
    static const char not_rpc[] = "not a MessagePack-RPC message; send [0, id, method, [args]]";
    const msgpack_object *parts;
    msgpack_object root;
    size_t offset = 0;
    int64_t kind, id = 0;

    *message = (struct message){ 0 };
    if (msgpack_unpack(frame, size, &offset, zone, &root) != MSGPACK_UNPACK_SUCCESS)
        return "the frame could not be unpacked";
    if (root.type != MSGPACK_OBJECT_ARRAY || root.via.array.size < 2)
        return not_rpc;
    parts = root.via.array.ptr;
    if (!object_integer(&parts[0], &kind) || kind < 0 || kind > MESSAGE_NOTIFICATION)
        return not_rpc;
    if (kind != MESSAGE_NOTIFICATION && (!object_integer(&parts[1], &id) || id != (uint32_t)id))
        return "the id must be an integer from 0 to 2^32 - 1";
    message->kind = (enum message_kind)kind;
    message->id = (uint32_t)id;
    if (root.via.array.size != (kind == MESSAGE_NOTIFICATION ? 3 : 4))
        return not_rpc;
    parts += root.via.array.size - 2;
    return prepare(&root, kind == MESSAGE_REQUEST, zone)
               ?: (kind == MESSAGE_REPLY ? read_outcome : read_call)(message, parts);
}

size_t message_peek_id(const char *bytes, size_t size, uint32_t *id)
{
    const unsigned char *at = (const unsigned char *)bytes;
    size_t end;

    *id = 0;
    if (size < 3 || at[0] != 0x94 || at[1] != MESSAGE_REQUEST)
        return 0;
    if (at[2] < 0x80) {
        *id = at[2];
        return 3;
    }
    if (at[2] < 0xcc || at[2] > 0xce) /* uint 8, 16 and 32 */
        return 0;
    end = 3 + ((size_t)1 << (at[2] - 0xcc));
    for (size_t i = 3; i < end && end <= size; i++)
        *id = *id << 8 | at[i];
    return end <= size ? end : 0;
}

static void begin(struct buffer *out, enum message_kind kind, uint32_t id)
{
    pack_array(out, 4);
    pack_integer(out, kind);
    pack_integer(out, id);
}

void message_begin_request(struct buffer *out, uint32_t id, const char *method)
{
    begin(out, MESSAGE_REQUEST, id);
    pack_word(out, method);
    pack_array(out, 1);
}

void message_begin_result(struct buffer *out, uint32_t id)
{
    begin(out, MESSAGE_REPLY, id);
    pack_nil(out);
}

void message_begin_notification(struct buffer *out, const char *name)
{
    pack_array(out, 3);
    pack_integer(out, MESSAGE_NOTIFICATION);
    pack_word(out, name);
    pack_array(out, 1);
}

void message_pack_error(struct buffer *out, uint32_t id, const char *code, const char *text)
{
    begin(out, MESSAGE_REPLY, id);
    pack_map(out, 2);
    pack_word(out, "code");
    pack_word(out, code);
    pack_word(out, "message");
    pack_text(out, text);
    pack_nil(out);
}

const msgpack_object *object_field(const msgpack_object *map, const char *name)
{
    if (map && map->type == MSGPACK_OBJECT_MAP)
        for (size_t i = 0; i < map->via.map.size; i++)
            if (strcmp(map->via.map.ptr[i].key.via.str.ptr, name) == 0)
                return &map->via.map.ptr[i].val;
    return NULL;
}

const char *object_text(const msgpack_object *object)
{
    return object && object->type == MSGPACK_OBJECT_STR ? object->via.str.ptr : NULL;
}

bool object_integer(const msgpack_object *object, int64_t *number)
{
    if (!object || !(object->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
                     (object->type == MSGPACK_OBJECT_POSITIVE_INTEGER && object->via.i64 >= 0)))
        return false;
    *number = object->via.i64;
    return true;
}
