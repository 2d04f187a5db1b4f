/* The state database: opening it safely, and SQL with JSON values in and out. */
#pragma once

#include <jansson.h>
#include <sqlite3.h>
#include <stdbool.h>

#include "tables/base/fault.h"

struct store {
    char *directory, *path;
    sqlite3 *database; /* NULL if it could not be opened */
    struct fault why;  /* and why not */
    bool was_locked;   /* which will pass by itself */
};

/* Takes `directory`. */
void store_init(struct store *store, char *directory);
void store_free(struct store *store);

/* Creates the database if there is none. One that is corrupt or of a newer format is left as it
 * is, and every later statement fails with the reason. */
int store_open(struct store *store);

/* Runs one statement, durably. Each :name in it takes that field of `values`, or NULL. If `rows` is
 * given, it gets a new list of objects; columns declared as JSON_TEXT are parsed. */
int store_run(struct store *store, const char *sql, const json_t *values, json_t **rows,
              struct fault *fault);

/* A write transaction. Pass store_end the status of store_begin or of the last statement: it
 * commits if that is 0, otherwise rolls back, and returns the final status. */
int store_begin(struct store *store, struct fault *fault);
int store_end(struct store *store, int status, struct fault *fault);
