/* A table file, parsed and indexed. Immutable once loaded. See docs/reference/table-format.md. */
#pragma once

#include <jansson.h>

#include "tables/autotune/set.h"
#include "tables/base/document.h"
#include "tables/description/space.h"
#include "tables/device/names.h"
#include "tables/rows/policy.h"
#include "tables/rows/shape_index.h"

enum {
    TABLE_FORMAT = 1,
};

/* In order of rank. */
enum origin {
    ORIGIN_PINNED,
    ORIGIN_TUNED,
    ORIGIN_TABLE,
    ORIGIN_BANNED, /* it has revocations, and no rows to rank */
};

/* The rows of one table for the same devices and precision. Guesses have their own group. */
struct row_group {
    struct row_group *next_indexed, *next_in_table;
    const struct identity *devices;
    enum precision precision;
    bool is_guess;
    struct row *first, *last;
    const struct shape_index *shapes; /* or NULL, if there are few rows or their axes differ */
};

struct table {
    const struct table_file *file;
    const char *kernel, *routine;
    enum precision default_precision; /* as stated */
    unsigned precisions;              /* of the rows; PRECISION_ANY's bit too */
    bool has_tiers, has_labels;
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
    size_t layer;
    bool is_shipped, is_from_upstream;
    struct table *tables;
    size_t table_count, row_count;
    const struct identity **identities; /* each distinct one */
    size_t identity_count;
    struct autotune_set *autotune; /* or NULL */
    struct policy policy;
    const char *restrictions; /* a table file with only its policy and bans; NULL if it has none */
    map_key checksum;         /* of its text, if it was loaded from a file */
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

/* Whether the document would load. A fault gives the place and the cause. */
int table_file_check(json_t *document, struct fault *fault);

/* Each group is filed under the key of its device, else its architecture, else its vendor. */
static inline const struct row_group *table_groups(const struct table *table, map_key key)
{
    return map_get(&table->index, key);
}

const char *origin_name(enum origin origin);

/* What a table file may hold. */
extern const struct field table_file_fields[];
