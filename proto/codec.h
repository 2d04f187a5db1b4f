/* Structs as JSON objects. A table of a struct's fields is both its encoder and its decoder.
 *
 * Decoding borrows text from the JSON, which must outlive the struct, and puts lists in an arena.
 * It passes over fields that the table lacks. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "tables/base/fault.h"
#include "tables/base/memory.h"

enum codec_presence {
    CODEC_REQUIRED,
    CODEC_DEFAULT,  /* always written; zero if it is missing */
    CODEC_OPTIONAL, /* not written if it is zero or empty; zero if it is missing */
};

struct codec_field {
    const char *name; /* NULL for CODEC_INLINE */
    size_t offset, size;
    const struct codec *type;
    enum codec_presence presence;
};

struct codec_decoding {
    struct arena *arena;
    struct fault *fault;
};

/* How one C type is written. Make one with the macro of its kind, below. */
struct codec {
    enum {
        CODEC_IS_LEAF,
        CODEC_IS_ENUM,
        CODEC_IS_LIST,
        CODEC_IS_STRUCT
    } kind;
    size_t size;

    /* A leaf's. `decode` gets a zeroed value. Without `is_empty`, zero bytes are empty. */
    json_t *(*encode)(const void *value);
    int (*decode)(void *value, json_t *json, const struct codec_decoding *decoding);
    bool (*is_empty)(const void *value);

    const struct codec *item;         /* a list's */
    const char *const *names;         /* an enum's */
    const struct codec_field *fields; /* a struct's */
    size_t count;                     /* of the names or the fields */
};

json_t *codec_encode(const struct codec *type, const void *value);

/* The arena may be NULL for a type with no lists and no bytes in it. */
int codec_decode(const struct codec *type, void *value, json_t *json, struct arena *arena,
                 struct fault *fault);

/* For a leaf's decoder. Returns -1. */
int codec_expected(const struct codec_decoding *decoding, const char *what);

/* For bool, int64_t, double and json_t *. A number that is not finite is left out. */
extern const struct codec codec_flag, codec_integer, codec_number, codec_json;

/* For const char *. In text, bytes that are not UTF-8 become '?'. codec_bytes keeps them all, as
 * one character for each byte, and is decoded into the arena. */
extern const struct codec codec_text, codec_bytes;

/* clang-format off */

/* The member's name is the field's. `presence` is REQUIRED, DEFAULT or OPTIONAL. */
#define CODEC_FIELD(owner, member, type, presence) \
    CODEC_FIELD_AS(#member, owner, member, type, presence)

#define CODEC_FIELD_AS(name, owner, member, type, presence) \
    { name, offsetof(struct owner, member), sizeof(__typeof__(((struct owner *)0)->member)), \
      &(type), CODEC_##presence }

/* A struct whose fields go in its owner's object. An OPTIONAL one is missing if its first is. */
#define CODEC_INLINE(owner, member, type, presence) \
    CODEC_FIELD_AS(NULL, owner, member, type, presence)

#define CODEC_STRUCT(owner, table) \
    { CODEC_IS_STRUCT, sizeof(struct owner), .fields = (table), .count = COUNT_OF(table) }

#define CODEC_ENUM(value_names, name_count) \
    { CODEC_IS_ENUM, sizeof(int), .names = (value_names), .count = (name_count) }

#define CODEC_LEAF(c_type, encoder, decoder, test) \
    { CODEC_IS_LEAF, sizeof(c_type), .encode = (encoder), .decode = (decoder), .is_empty = (test) }

/* CODEC_LIST is the type for a member that is declared with CODEC_LIST_OF. */
#define CODEC_LIST_OF(c_type) struct { __typeof__(c_type) *items; size_t count; }
#define CODEC_LIST(item_type) \
    { CODEC_IS_LIST, sizeof(CODEC_LIST_OF(char)), .item = &(item_type) }

/* For `struct name`: declares name_codec, which a .c file defines, and defines the typed pair
 * name_encode and name_decode. */
#define CODEC_DECLARE(name) \
    extern const struct codec name##_codec; \
    static inline json_t *name##_encode(const struct name *object) \
    { \
        return codec_encode(&name##_codec, object); \
    } \
    static inline int name##_decode(struct name *object, json_t *json, struct arena *arena, \
                                    struct fault *fault) \
    { \
        return codec_decode(&name##_codec, object, json, arena, fault); \
    } \
    struct name

/* clang-format on */
