/* A connection to the state database: SQL with JSON values in and out, transactions, and whether
 * writing works. schema.h opens it. */
#pragma once

#include <jansson.h>
#include <sqlite3.h>
#include <stdbool.h>

#include "tables/base/fault.h"
#include "tables/base/map.h"

enum {
    STORE_WAIT_MS = 5000, /* for another program's lock */
};

struct store {
    char *directory, *path;
    sqlite3 *database;     /* NULL if it could not be opened */
    struct map statements; /* prepared ones, by the address of their text */

    bool has_problem; /* it could not be opened, or the last write or check failed */
    struct fault problem;
    bool is_locked; /* by another program, when it was last opened or checked */
    bool is_blank;  /* its tables could not be created, as on a full disk */
    bool is_copy;   /* an old format that could not be converted in place; only for reading */
    json_int_t data_version; /* changes when another program writes to the file */
};

/* Takes `directory`. */
void store_init(struct store *store, char *directory);
void store_close(struct store *store);
void store_free(struct store *store);

/* Describes SQLite's last error, and returns -1. */
int store_explain(const struct store *store, struct fault *fault);

enum visit {
    VISIT_FAILED = -1, /* the visitor has set the fault */
    VISIT_NEXT,
    VISIT_STOP,
};

/* `row` is borrowed. A NULL column is left out of it, and one declared as JSON_TEXT is parsed. */
typedef enum visit row_visitor(void *context, json_t *row, struct fault *fault);

/* Runs one statement, which must be a constant. Each :name in it takes that field of `values`, or
 * NULL. Only one row is in memory at a time. */
int store_visit(struct store *store, const char *sql, const json_t *values, row_visitor *visit,
                void *context, struct fault *fault);

/* The same, for few rows or none. If `rows` is given, it gets a new list of them. */
int store_run(struct store *store, const char *sql, const json_t *values, json_t **rows,
              struct fault *fault);

/* For a statement whose first row has the integer column "value". Zero if that is NULL. */
int store_read_integer(struct store *store, const char *sql, const json_t *values,
                       json_int_t *value, struct fault *fault);

/* Every write is in a transaction. Pass store_end the status of store_begin or of the last
 * statement. It commits if that is 0; otherwise it rolls back and logs that `what` was not saved.
 * It returns the final status. */
int store_begin(struct store *store, struct fault *fault);
int store_end(struct store *store, int status, const char *what, struct fault *fault);

/* Finds out whether a write would succeed, without changing the file, and updates `problem`.
 * Returns true if another program has written to the database since it was opened. */
bool store_check(struct store *store, int wait_ms);
