/* A reply that lists rows of the database. Each row is packed as it is read, so a listing takes no
 * more memory than its bytes on the wire. */
#pragma once

#include "daemon/state/store.h"
#include "proto/buffer.h"

struct page {
    bool is_paged;    /* otherwise every row is wanted, and `max_bytes` is a reason to fail */
    json_int_t after; /* the "next" of the page before, or 0 */
    json_int_t limit; /* of rows */
    size_t max_bytes;
    struct buffer *out;
};

struct page_source {
    const char *field; /* the list's name in the reply */

    /* Takes :after, and gives the rows that follow it. The column "cursor" is the :after that
     * continues from a row. Without that column, :after is the number of rows to skip. */
    const char *sql;
    json_t *values;

    /* Optional. Gives what to list for a row, which it may change. The result is borrowed. */
    json_t *(*present)(const void *context, json_t *row);
    const void *context;

    /* Optional. Rows that follow those of the statement, each with a "cursor". */
    const json_t *further_rows;
};

/* Packs the field and its list. If the reply is paged, it then packs "next" too: what to pass as
 * "after" for the following page, or nil. The caller packs the map's header. */
int page_fill(const struct page *page, struct store *store, const struct page_source *source,
              struct fault *fault);
