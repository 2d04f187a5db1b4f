/* The formats that tables leave in. `tables` is a spelt-out list; see rows.h. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "tables/base/fault.h"

/* Enough digits for any measurement, and few enough that 0.1 stays 0.1. */
#define WRITE_DIGITS JSON_REAL_PRECISION(15)

/* In ASCII, users' text cannot drive the terminal that shows a file, and reads back the same. */
#define WRITE_FLAGS (WRITE_DIGITS | JSON_ENSURE_ASCII)

/* A table file, one row on each line. */
void write_table_file(FILE *out, json_t *document);

/* Whether a daemon could load what that would write. */
int write_table_check(json_t *document, struct fault *fault);

/* Checks that, and then writes the file as write_atomically does. */
int write_table_to_path(const char *path, json_t *document, struct fault *fault);

/* The same on a single line. */
void write_table_line(FILE *out, json_t *document);

void write_csv(FILE *out, json_t *tables);

/* What a header's rows are held to, beyond what they say themselves. */
struct header_target {
    const struct catalog *descriptions; /* it has no tables */
    const char *library_version;        /* NULL if it is unknown */
};

/* Returns how many of the rows its lookup will never give, since they would be wrong. */
size_t write_header(FILE *out, json_t *tables, const struct header_target *target);

/* Result files as CLBlast's tuners write them: a map from file name to content. Rows that the
 * format cannot hold, or holds only in part, get a sentence in `notes`. */
json_t *write_tuner_files(json_t *tables, json_t *notes);

/* Gives `path` this content in one step, so that a reader sees the old file or the new one. The
 * old file's group and others can read the new one if they could before. Returns 1 if it wrote, and
 * 0 if the file was already so. A fault names the file. */
int write_atomically(const char *path, const char *text, size_t size, struct fault *fault);

/* The same for content that is too large to hold. `writer` may be called twice. */
typedef void content_writer(FILE *out, void *context);
int write_atomically_with(const char *path, content_writer *writer, void *context,
                          struct fault *fault);
