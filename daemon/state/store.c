#include "daemon/state/store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/unused.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"

enum {
    SPARE_BYTES = 256 * 1024, /* with less room than this, the disk counts as full */
};

void store_init(struct store *store, char *directory)
{
    *store = (struct store){ .directory = directory };
    store->path = memory_printf("%s/state.db", directory);
}

void store_close(struct store *store)
{
    for (size_t i = 0; i < store->statements.capacity; i++)
        sqlite3_finalize(store->statements.slots[i].value);
    map_free(&store->statements);
    sqlite3_close(store->database);
    store->database = NULL;
    store->is_copy = false;
}

void store_free(struct store *store)
{
    store_close(store);
    free(store->directory);
    free(store->path);
}

int store_explain(const struct store *store, struct fault *fault)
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
    if (json_is_real(value))
        return sqlite3_bind_double(statement, place, json_real_value(value));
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
    if (sqlite3_column_type(statement, column) == SQLITE_FLOAT)
        return json_real(sqlite3_column_double(statement, column));
    text = (const char *)sqlite3_column_text(statement, column);
    if (text && declared && strcmp(declared, "JSON_TEXT") == 0)
        return json_loads(text, 0, NULL);
    return json_string(text);
}

static json_t *read_row(sqlite3_stmt *statement)
{
    json_t *row = json_object();

    for (int i = 0; i < sqlite3_column_count(statement); i++)
        json_object_set_new(row, sqlite3_column_name(statement, i), read_column(statement, i));
    return row;
}

static int prepare(struct store *store, const char *sql, const json_t *values, sqlite3_stmt **out)
{
    const map_key key = key_add_number(KEY_START, (uintptr_t)sql);
    int status = SQLITE_OK;

    *out = map_get(&store->statements, key);
    if (!*out) {
        status = sqlite3_prepare_v2(store->database, sql, -1, out, NULL);
        if (status != SQLITE_OK)
            return status;
        map_put(&store->statements, key, *out);
    }
    for (int i = 1; status == SQLITE_OK && i <= sqlite3_bind_parameter_count(*out); i++)
        status =
            bind_value(*out, i, json_object_get(values, sqlite3_bind_parameter_name(*out, i) + 1));
    return status;
}

int store_visit(struct store *store, const char *sql, const json_t *values, row_visitor *visit,
                void *context, struct fault *fault)
{
    enum visit next = VISIT_NEXT;
    sqlite3_stmt *statement;
    int status;

    if (!store->database) {
        *fault = store->problem;
        return -1;
    }
    status = prepare(store, sql, values, &statement);
    if (status == SQLITE_OK) {
        while (next == VISIT_NEXT && (status = sqlite3_step(statement)) == SQLITE_ROW) {
            json_auto_t *row = read_row(statement);

            next = visit(context, row, fault);
        }
    }
    if (status != SQLITE_DONE && status != SQLITE_ROW)
        next = store_explain(store, fault);
    if (statement) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
    return next == VISIT_FAILED ? -1 : 0;
}

static enum visit collect(void *rows, json_t *row, UNUSED struct fault *fault)
{
    json_array_append(rows, row);
    return VISIT_NEXT;
}

int store_run(struct store *store, const char *sql, const json_t *values, json_t **rows,
              struct fault *fault)
{
    json_auto_t *found = json_array();

    if (store_visit(store, sql, values, collect, found, fault) < 0)
        return -1;
    if (rows)
        *rows = json_incref(found);
    return 0;
}

int store_read_integer(struct store *store, const char *sql, const json_t *values,
                       json_int_t *value, struct fault *fault)
{
    json_auto_t *rows = NULL;

    if (store_run(store, sql, values, &rows, fault) < 0)
        return -1;
    *value = document_integer(json_array_get(rows, 0), "value");
    return 0;
}

/* The lock is exclusive from the start, so that a commit cannot be held up by a reader. */
int store_begin(struct store *store, struct fault *fault)
{
    int has_moved = 0;

    if (!store->database || store->is_copy) {
        *fault = store->problem;
        return -1;
    }
    if (sqlite3_db_readonly(store->database, "main"))
        return fault_set(fault, FAULT_STORAGE, "%s is read-only: %s", store->path,
                         sqlite3_errstr(SQLITE_READONLY));
    sqlite3_file_control(store->database, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved)
        return fault_set(fault, FAULT_STORAGE,
                         "%s was deleted or replaced (`paramctl reload` switches to what is there)",
                         store->path);
    return store_run(store, "BEGIN EXCLUSIVE", NULL, NULL, fault);
}

static void close_transaction(struct store *store, int status, const struct fault *fault)
{
    if (store->database && !sqlite3_get_autocommit(store->database))
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    store->has_problem = status < 0;
    if (status < 0)
        store->problem = *fault;
}

int store_end(struct store *store, int status, const char *what, struct fault *fault)
{
    if (status == 0)
        status = store_run(store, "COMMIT", NULL, NULL, fault);
    close_transaction(store, status, fault);
    if (status < 0)
        log_line(LOG_ERR, "could not save %s: %s", what, fault->message);
    return status;
}

static bool may_be_unwritable(const struct store *store)
{
    struct statvfs disk;

    return store->has_problem || access(store->directory, W_OK) < 0 ||
           statvfs(store->directory, &disk) < 0 || disk.f_bavail * disk.f_frsize < SPARE_BYTES;
}

/* Really writes to the file and the journal. The caller rolls it back. */
static int try_to_grow(struct store *store, struct fault *fault)
{
    json_auto_t *values = json_pack("{si}", "bytes", SPARE_BYTES);
    int status;

    if (store_run(store, "UPDATE counters SET scratch = zeroblob(:bytes)", values, NULL, fault) < 0)
        return -1;
    status = sqlite3_db_cacheflush(store->database);
    if (status != SQLITE_OK)
        return fault_set(fault, FAULT_STORAGE, "%s: %s", store->path, sqlite3_errstr(status));
    return 0;
}

bool store_check(struct store *store, int wait_ms)
{
    json_int_t version = store->data_version;
    struct fault fault;
    int r;

    if (!store->database)
        return false;
    sqlite3_busy_timeout(store->database, wait_ms);
    r = store_begin(store, &fault);
    if (r == 0)
        r = store_read_integer(store, "SELECT data_version AS value FROM pragma_data_version", NULL,
                               &version, &fault);
    if (r == 0 && may_be_unwritable(store))
        r = try_to_grow(store, &fault);
    store->is_locked = r < 0 && sqlite3_errcode(store->database) == SQLITE_BUSY;
    close_transaction(store, r, &fault);
    sqlite3_busy_timeout(store->database, STORE_WAIT_MS);
    return version != store->data_version;
}
