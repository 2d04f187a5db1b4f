#include "daemon/state/store.h"

#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/base/paths.h"

enum {
    APPLICATION_ID = 0x70726d64, /* "prmd" */
    LOCK_WAIT_MS = 5000,
};

/* Entry n turns format n into format n + 1. Never edit one that has been released: add another. */
static const char *const migrations[] = {
    "CREATE TABLE choices ("
    "  id INTEGER PRIMARY KEY, time INTEGER NOT NULL, user INTEGER NOT NULL,"
    "  action TEXT NOT NULL, origin TEXT NOT NULL, kernel TEXT NOT NULL, row JSON_TEXT NOT NULL);"
    "CREATE TABLE verdicts ("
    "  device TEXT, driver TEXT, kernel TEXT, precision TEXT, params JSON_TEXT,"
    "  runner TEXT, backend TEXT, version TEXT, asked_shape TEXT,"
    "  verdict TEXT NOT NULL, detail TEXT, time INTEGER,"
    "  PRIMARY KEY (device, driver, kernel, precision, params, runner, backend, version, "
    "asked_shape));"
    "CREATE TABLE runs ("
    "  job INTEGER PRIMARY KEY, time INTEGER NOT NULL, device TEXT NOT NULL, driver TEXT,"
    "  kernel TEXT NOT NULL, precision TEXT NOT NULL, started JSON_TEXT NOT NULL,"
    "  outcome TEXT, result JSON_TEXT);"
    "CREATE TABLE trials (job INTEGER NOT NULL REFERENCES runs, trial JSON_TEXT NOT NULL);"
    "CREATE INDEX trials_of_job ON trials (job);",
};

void store_init(struct store *store, char *directory)
{
    *store = (struct store){ .directory = directory };
    store->path = memory_printf("%s/state.db", directory);
}

void store_free(struct store *store)
{
    sqlite3_close(store->database);
    free(store->directory);
    free(store->path);
}

static int refuse(const struct store *store, struct fault *fault)
{
    const int cause = sqlite3_system_errno(store->database);
    const int code = sqlite3_errcode(store->database);

    fault_describe(fault, FAULT_STORAGE, "%s: %s", store->path, sqlite3_errmsg(store->database));
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        fault_append(fault, " (%s)", strerror(cause));
    return -1;
}

static int bind_value(sqlite3_stmt *statement, int place, const json_t *value)
{
    if (!value || json_is_null(value))
        return sqlite3_bind_null(statement, place);
    if (json_is_integer(value))
        return sqlite3_bind_int64(statement, place, json_integer_value(value));
    if (json_is_string(value))
        return sqlite3_bind_text(statement, place, json_string_value(value), -1, SQLITE_STATIC);
    return sqlite3_bind_text(statement, place, json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY),
                             -1, free);
}

static json_t *read_column(sqlite3_stmt *statement, int column)
{
    const char *declared = sqlite3_column_decltype(statement, column), *text;

    if (sqlite3_column_type(statement, column) == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    text = (const char *)sqlite3_column_text(statement, column);
    if (text && declared && strcmp(declared, "JSON_TEXT") == 0)
        return json_loads(text, 0, NULL);
    return json_string(text);
}

static json_t *read_row(sqlite3_stmt *statement)
{
    json_t *row = json_object();

    /* A NULL column is left out. */
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        json_object_set_new(row, sqlite3_column_name(statement, i), read_column(statement, i));
    return row;
}

int store_run(struct store *store, const char *sql, const json_t *values, json_t **rows,
              struct fault *fault)
{
    json_auto_t *found = json_array();
    sqlite3_stmt *statement;
    int status;

    if (!store->database) {
        *fault = store->why;
        return -1;
    }
    status = sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL);
    for (int i = 1; status == SQLITE_OK && i <= sqlite3_bind_parameter_count(statement); i++)
        status = bind_value(statement, i,
                            json_object_get(values, sqlite3_bind_parameter_name(statement, i) + 1));
    if (status == SQLITE_OK)
        while ((status = sqlite3_step(statement)) == SQLITE_ROW)
            json_array_append_new(found, read_row(statement));
    if (status != SQLITE_DONE)
        refuse(store, fault);
    sqlite3_finalize(statement);
    if (status == SQLITE_DONE && rows)
        *rows = json_incref(found);
    return status == SQLITE_DONE ? 0 : -1;
}

int store_begin(struct store *store, struct fault *fault)
{
    return store_run(store, "BEGIN IMMEDIATE", NULL, NULL, fault);
}

int store_end(struct store *store, int status, struct fault *fault)
{
    if (status == 0)
        status = store_run(store, "COMMIT", NULL, NULL, fault);
    if (store->database && !sqlite3_get_autocommit(store->database))
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

static int migrate(struct store *store, size_t format, struct fault *fault)
{
    for (; format < COUNT_OF(migrations); format++) {
        char *sql = memory_printf("BEGIN IMMEDIATE; %s PRAGMA application_id = %d;"
                                  "PRAGMA user_version = %zu; COMMIT;",
                                  migrations[format], APPLICATION_ID, format + 1);
        const int status = sqlite3_exec(store->database, sql, NULL, NULL, NULL);

        free(sql);
        if (status != SQLITE_OK)
            return refuse(store, fault);
    }
    return 0;
}

static int check_and_migrate(struct store *store, struct fault *fault)
{
    static const char inspect[] =
        "SELECT user_version AS format, application_id AS owner, quick_check AS health,"
        "  (SELECT count(*) FROM sqlite_master) AS objects"
        " FROM pragma_user_version, pragma_application_id, pragma_quick_check LIMIT 1";
    json_auto_t *rows = NULL;
    const json_t *found;
    json_int_t format;

    if (store_run(store, inspect, NULL, &rows, fault) < 0)
        return -1;
    found = json_array_get(rows, 0);
    format = document_integer(found, "format");
    if (strcmp(document_text(found, "health") ?: "", "ok") != 0)
        return fault_set(fault, FAULT_STORAGE, "%s is corrupt: %.200s", store->path,
                         document_text(found, "health") ?: "");
    if (format > (json_int_t)COUNT_OF(migrations))
        return fault_set(fault, FAULT_STORAGE,
                         "%s has format %lld, which is newer than this paramd's %zu", store->path,
                         format, COUNT_OF(migrations));
    if (format < 0 ||
        (document_integer(found, "objects") && document_integer(found, "owner") != APPLICATION_ID))
        return fault_set(fault, FAULT_STORAGE, "%s is not paramd's database", store->path);
    /* EXTRA also syncs the journal's removal, which is what commits a transaction. */
    return store_run(store, "PRAGMA synchronous = EXTRA", NULL, NULL, fault)
               ?: migrate(store, (size_t)format, fault);
}

/* The rollback journal, unlike a write-ahead log, can be read from a read-only directory. */
int store_open(struct store *store)
{
    sqlite3_close(store->database);
    store->database = NULL;
    store->was_locked = false;
    if (!paths_make_directory(store->directory))
        return fault_set(&store->why, FAULT_STORAGE, "cannot create %s: %m", store->directory);
    if (sqlite3_open(store->path, &store->database) != SQLITE_OK) {
        refuse(store, &store->why);
    } else {
        sqlite3_busy_timeout(store->database, LOCK_WAIT_MS);
        if (check_and_migrate(store, &store->why) == 0)
            return 0;
    }
    store->was_locked = sqlite3_errcode(store->database) == SQLITE_BUSY;
    sqlite3_close(store->database);
    store->database = NULL;
    return -1;
}
