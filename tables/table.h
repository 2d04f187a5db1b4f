/* A table file, parsed and indexed. Immutable once loaded. docs/table-format.md is the format. */
#pragma once

#include <jansson.h>

#include "tables/description/space.h"
#include "tables/device/names.h"
#include "tables/evidence.h"
#include "tables/precision.h"
#include "tables/triton/set.h"
#include "tables/values.h"

enum {
    TABLE_FORMAT = 1,
};

/* In order of rank. */
enum origin {
    ORIGIN_PINNED,
    ORIGIN_TUNED,
    ORIGIN_TABLE,
};

/* Names that many rows share. */
struct columns {
    size_t count;
    const char *names[];
};

struct row {
    struct row *next;
    const struct columns *params;
    const struct columns *shape; /* or NULL */
    const int64_t *numbers;      /* the shape's, then the parameters' */
    uint32_t number;             /* its place in the table, from 1 */
    uint32_t from_shape; /* a bit for each parameter whose number is the place of a shape axis */
    const char *needs_library;       /* or NULL */
    const char *about;               /* the row's "about" as JSON text, or NULL */
    const char *source;              /* "source" in that, or NULL */
    const struct evidence *evidence; /* or NULL */
};

/* The rows of one table for the same devices and precision. */
struct row_group {
    struct row_group *next_indexed, *next_in_table;
    const struct identity *devices;
    enum precision precision;
    struct row *first, *last;
};

struct table {
    const struct table_file *file;
    const char *kernel, *routine;
    enum precision default_precision; /* as stated */
    unsigned precisions;              /* of the rows; PRECISION_ANY's bit too */
    bool has_tiers;
    const struct columns *shape_keys; /* or NULL; the first `equal_keys` must match exactly */
    size_t equal_keys;
    const struct space *space; /* or NULL */
    struct row_group *groups;  /* in the file's order */
    struct map index;          /* see table_groups */
    size_t row_count;
};

struct table_file {
    const char *path;
    enum origin origin;
    bool is_shipped, is_from_upstream;
    struct table *tables;
    size_t table_count, row_count;
    const struct identity **identities; /* each distinct one */
    size_t identity_count;
    struct triton_set *triton; /* or NULL */
    struct arena arena;
};

/* Index keys for the rows that name no device, architecture or vendor, and for tiers. */
#define TABLE_KEY_DEFAULT ((map_key)1)
#define TABLE_KEY_TIERS ((map_key)2)

/* A file is taken whole or not at all. A fault names the file, the place and the cause. */
int table_file_load(struct table_file **out, const char *path, struct fault *fault);
int table_file_from_json(struct table_file **out, json_t *document, const char *path,
                         struct fault *fault);
void table_file_free(struct table_file *file);

/* Each group is filed under the key of its device, else its architecture, else its vendor. */
static inline const struct row_group *table_groups(const struct table *table, map_key key)
{
    return map_get(&table->index, key);
}

void row_shape(const struct row *row, struct values *shape);

/* Parameters that stand for a shape axis take it from `asked`, else from the row's own shape. */
void row_params(const struct row *row, const struct values *asked, struct values *params);

/* Applies the row's "needs_library". `version` is NULL if it is unknown. */
int row_check_library(const struct row *row, const char *version, struct fault *why);

const char *origin_name(enum origin origin);
