/* Reading the files that people edit, strictly enough that a slip is named and never ignored. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

#include "tables/base/fault.h"

enum {
    DOCUMENT_MAX_BYTES = 64 * 1024 * 1024,
};

/* Reads a regular file into a terminated string, less any BOM. The caller frees it.
 * Here and below, a fault gives the place and the cause; the caller adds the file's name. */
int document_read_text(const char *path, char **text, struct fault *fault);

/* The same, and gives the size. `limit` takes the place of DOCUMENT_MAX_BYTES. */
int document_read_up_to(const char *path, size_t limit, char **text, size_t *size,
                        struct fault *fault);

int document_parse(const char *text, size_t size, json_t **document, struct fault *fault);
int document_read(const char *path, json_t **document, struct fault *fault);

/* Refuses a document whose "format" is missing or above `newest`. */
int document_check_format(json_t *document, int newest, struct fault *fault);

enum field_type {
    FIELD_TEXT = 1 << JSON_STRING,
    FIELD_INTEGER = 1 << JSON_INTEGER,
    FIELD_NUMBER = 1 << JSON_INTEGER | 1 << JSON_REAL,
    FIELD_FLAG = 1 << JSON_TRUE | 1 << JSON_FALSE,
    FIELD_LIST = 1 << JSON_ARRAY,
    FIELD_MAP = 1 << JSON_OBJECT,
};

struct field {
    const char *name;
    unsigned types; /* any of enum field_type */
    bool required;
    const char *unless[2];       /* fields that can stand in for a required one */
    const struct field *members; /* of its map, or of each map in its list; or NULL */
    const struct field *named;   /* of each map in its map; or NULL */
};

bool document_lacks(const json_t *object, const struct field *field);

/* Checks an object against `fields`, which end with a NULL name. Any object may have a
 * "comment", since JSON has no other place for one. */
int document_check_fields(json_t *object, const struct field *fields, struct fault *fault);

/* NULL when the field is absent. */
static inline const char *document_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static inline bool document_has_text(const json_t *object, const char *name, const char *text)
{
    return strcmp(document_text(object, name) ?: "", text) == 0;
}

/* False when the field is absent. */
static inline bool document_flag(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

/* Zero when the field is absent. */
static inline json_int_t document_integer(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

static inline void document_add(json_t *object, const char *name, json_int_t more)
{
    json_object_set_new(object, name, json_integer(document_integer(object, name) + more));
}

static inline double document_number(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static inline void document_add_number(json_t *object, const char *name, double more)
{
    json_object_set_new(object, name, json_real(document_number(object, name) + more));
}
