/* Table files that are too large to parse at once. Parsed JSON takes ten times the memory of its
 * text, so the rows and Triton records of such a file stay "packed", as text, until each is used.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "tables/base/fault.h"

enum {
    /* For a whole file. Each packed item, and all the rest, must fit DOCUMENT_MAX_BYTES. */
    PACKED_MAX_BYTES = 512 * 1024 * 1024,
};

/* As document_parse and document_read. Whoever takes a row or a record must use packed_open. */
int packed_parse(const char *text, size_t size, json_t **document, struct fault *fault);
int packed_read(const char *path, json_t **document, struct fault *fault);

/* A packed item for the JSON text. NULL if there is no memory. */
json_t *packed_new(const char *text, size_t size);

/* NULL if the item is not packed. */
const char *packed_text(const json_t *item);

/* Gives a new reference to the parsed form of an item, whether it is packed or not. */
int packed_open(json_t *item, json_t **parsed, struct fault *fault);

/* The same for an item of a document that has been checked. */
json_t *packed_open_valid(json_t *item);
