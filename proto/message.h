/* The MessagePack-RPC envelope. docs/reference/protocol.md is the contract. */
#pragma once

#include "proto/pack.h"

enum {
    PROTOCOL_VERSION = 1,
};

enum message_kind {
    MESSAGE_REQUEST,
    MESSAGE_REPLY,
    MESSAGE_NOTIFICATION,
};

/* Everything here lives in the zone it was decoded into, and each string is terminated. */
struct message {
    enum message_kind kind;
    uint32_t id;
    const char *name;           /* the method or the notification */
    const msgpack_object *body; /* the arguments' map (NULL if there is none), or the result */
    const char *error_code;     /* NULL unless this is a failed reply */
    const char *error_message;
};

/* Takes a complete frame. Returns NULL, or what is wrong; `id` is then set if it could be read. */
const char *message_decode(struct message *message, const char *frame, size_t size,
                           msgpack_zone *zone);

/* Reads only a request's id, and returns where its method starts. Both are 0 if the bytes do not
 * start as a request usually does. */
size_t message_peek_id(const char *bytes, size_t size, uint32_t *id);

/* After each of these three, pack one value: the arguments, the result or the details. */
void message_begin_request(struct buffer *out, uint32_t id, const char *method);
void message_begin_result(struct buffer *out, uint32_t id);
void message_begin_notification(struct buffer *out, const char *name);

void message_pack_error(struct buffer *out, uint32_t id, const char *code, const char *text);

/* Each of these takes NULL, and gives NULL or false for a value of another type. */
const msgpack_object *object_field(const msgpack_object *map, const char *name);
const char *object_text(const msgpack_object *object);
bool object_integer(const msgpack_object *object, int64_t *number);
