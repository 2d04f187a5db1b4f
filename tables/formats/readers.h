/* The formats that can be imported. Each is read from memory into paramd's own tables. */
#pragma once

#include <jansson.h>

#include "tables/base/fault.h"
#include "tables/formats/braces.h"

/* What a source is, which decides where its rows are kept and which rows they replace. */
enum source_kind {
    SOURCE_CLBLAST,
    SOURCE_LIBCEED,
    SOURCE_SPACE,
    SOURCE_TUNER,
    SOURCE_ROWS,
    SOURCE_KIND_COUNT,
};

extern const struct source_rules {
    const char *key, *title; /* in an import's summary */
    const char *folder;      /* for its files, or NULL for the library's own */
    const char *const *slot; /* the fields of a row that name its slot */
    const char *credit;
} source_kinds[SOURCE_KIND_COUNT];

struct source {
    const char *path; /* absolute and in UTF-8; used for names and provenance, never opened */
    const char *text; /* terminated */
    size_t size;

    /* Results. */
    enum source_kind kind;
    json_t *tables; /* a list, with every row's fields spelt out; the caller releases it */
    json_t *autotune, *revoked; /* those parts of a table file, or NULL; likewise */
    const char *note;           /* about something that was left out on purpose, or NULL */
};

/* Recognises a source by its content and reads all of it. FAULT_UNSUPPORTED means that it is in no
 * known format. A fault gives the place and the cause; the caller adds the file's name. */
int source_read(struct source *source, struct fault *fault);

/* The readers behind source_read. Each appends to source->tables, and leaves it empty if the text
 * is not in its format. */
int read_clblast(struct source *source, struct fault *fault);
int read_libceed(struct source *source, struct fault *fault);
int read_ranges(struct source *source, struct fault *fault);
int read_tuner(struct source *source, struct fault *fault);
int read_csv(struct source *source, struct fault *fault);
int read_header(struct source *source, struct fault *fault);

/* Whether it is meant to be JSON, valid or not. */
bool source_is_json(const struct source *source);

/* Reads {{"A", 1}, {"B", 2}} into `object`. */
int read_named_numbers(const struct brace *list, json_t *object, struct fault *fault);
