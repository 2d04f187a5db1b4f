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

enum record_presence {
    RECORD_REQUIRED,
    RECORD_DEFAULT,  /* always written; zero if it is missing */
    RECORD_OPTIONAL, /* not written if it is zero or empty; zero if it is missing */
};

struct record_field {
    const char *name; /* NULL for RECORD_INLINE */
    size_t offset, size;
    const struct record_type *type;
    enum record_presence presence;
};

struct record_decoding {
    struct arena *arena;
    struct fault *fault;
};

/* How one C type is written. Make one with the macro of its kind, below. */
struct record_type {
    enum {
        RECORD_IS_LEAF,
        RECORD_IS_ENUM,
        RECORD_IS_LIST,
        RECORD_IS_STRUCT
    } kind;
    size_t size;

    /* A leaf's. `decode` gets a zeroed value. Without `is_empty`, zero bytes are empty. */
    json_t *(*encode)(const void *value);
    int (*decode)(void *value, json_t *json, const struct record_decoding *decoding);
    bool (*is_empty)(const void *value);

    const struct record_type *item;    /* a list's */
    const char *const *names;          /* an enum's */
    const struct record_field *fields; /* a struct's */
    size_t count;                      /* of the names or the fields */
};

json_t *record_encode(const struct record_type *type, const void *value);

/* The arena may be NULL for a type with no lists and no bytes in it. */
int record_decode(const struct record_type *type, void *value, json_t *json, struct arena *arena,
                  struct fault *fault);

/* For a leaf's decoder. Returns -1. */
int record_expected(const struct record_decoding *decoding, const char *what);

/* For bool, int64_t, double and json_t *. A number that is not finite is left out. */
extern const struct record_type record_flag, record_integer, record_number, record_json;

/* For const char *. In text, bytes that are not UTF-8 become '?'. record_bytes keeps them all, as
 * one character for each byte, and is decoded into the arena. */
extern const struct record_type record_text, record_bytes;

/* clang-format off */

/* The member's name is the field's. `presence` is REQUIRED, DEFAULT or OPTIONAL. */
#define RECORD_FIELD(owner, member, type, presence) \
    RECORD_FIELD_AS(#member, owner, member, type, presence)

#define RECORD_FIELD_AS(name, owner, member, type, presence) \
    { name, offsetof(struct owner, member), sizeof(__typeof__(((struct owner *)0)->member)), \
      &(type), RECORD_##presence }

/* A struct whose fields go in its owner's object. An OPTIONAL one is missing if its first is. */
#define RECORD_INLINE(owner, member, type, presence) \
    RECORD_FIELD_AS(NULL, owner, member, type, presence)

#define RECORD_STRUCT(owner, table) \
    { RECORD_IS_STRUCT, sizeof(struct owner), .fields = (table), .count = COUNT_OF(table) }

#define RECORD_ENUM(value_names, name_count) \
    { RECORD_IS_ENUM, sizeof(int), .names = (value_names), .count = (name_count) }

#define RECORD_LEAF(c_type, encoder, decoder, test) \
    { RECORD_IS_LEAF, sizeof(c_type), .encode = (encoder), .decode = (decoder), .is_empty = (test) }

/* RECORD_LIST is the type for a member that is declared with RECORD_LIST_OF. */
#define RECORD_LIST_OF(c_type) struct { __typeof__(c_type) *items; size_t count; }
#define RECORD_LIST(item_type) \
    { RECORD_IS_LIST, sizeof(RECORD_LIST_OF(char)), .item = &(item_type) }

/* For `struct name`: declares name_record, which a .c file defines, and defines the typed pair
 * name_encode and name_decode. */
#define RECORD_DECLARE(name) \
    extern const struct record_type name##_record; \
    static inline json_t *name##_encode(const struct name *record) \
    { \
        return record_encode(&name##_record, record); \
    } \
    static inline int name##_decode(struct name *record, json_t *json, struct arena *arena, \
                                    struct fault *fault) \
    { \
        return record_decode(&name##_record, record, json, arena, fault); \
    } \
    struct name

/* clang-format on */
