#include "daemon/state/schema.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/unused.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/device/names.h"

enum {
    APPLICATION_ID = 0x70726d64, /* "prmd" */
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

    /* Every entry starts as active. The first load sorts out which ones really are. */
    "CREATE TABLE active (id INTEGER PRIMARY KEY);"
    "INSERT INTO active SELECT id FROM choices;"
    /* The highest numbers in use at the last pruning, so that none is ever given out twice. */
    "CREATE TABLE counters (last_entry INTEGER NOT NULL, last_job INTEGER NOT NULL, scratch BLOB);"
    "INSERT INTO counters VALUES (0, 0, NULL);"
    "CREATE TABLE usage ("
    "  user INTEGER NOT NULL, program TEXT NOT NULL, device TEXT NOT NULL, call TEXT NOT NULL,"
    "  count INTEGER NOT NULL, applied TEXT, gain REAL,"
    "  spent_seconds REAL NOT NULL, saved_seconds REAL NOT NULL, last_seen INTEGER NOT NULL,"
    "  PRIMARY KEY (user, program, device, call));"
    "CREATE INDEX usage_by_cost ON usage (spent_seconds);"
    "CREATE INDEX usage_of_user ON usage (user, spent_seconds);",

    /* See autotune_table.h. A slot is a hash from tables/autotune, so changing one of those needs a
     * migration. */
    "CREATE TABLE triton ("
    "  id INTEGER PRIMARY KEY, kind TEXT NOT NULL, slot INTEGER NOT NULL, user INTEGER NOT NULL,"
    "  time INTEGER NOT NULL, admin INTEGER, removed INTEGER,"
    "  device TEXT NOT NULL, kernel TEXT NOT NULL, precision TEXT, checked INTEGER,"
    "  item JSON_TEXT NOT NULL);"
    "CREATE INDEX triton_by_slot ON triton (kind, slot);",

    /* See usage_table.c, verdicts.h and measured.h. */
    "ALTER TABLE usage ADD COLUMN library_version TEXT;"
    "ALTER TABLE usage ADD COLUMN credit REAL NOT NULL DEFAULT 0;"
    "ALTER TABLE usage ADD COLUMN library TEXT NOT NULL DEFAULT 'clblast';"
    "UPDATE usage SET library = 'triton' WHERE call LIKE '{%';"
    "ALTER TABLE verdicts ADD COLUMN whole_shape JSON_TEXT;"
    "ALTER TABLE verdicts ADD COLUMN failed_call JSON_TEXT;"
    "CREATE TABLE raced ("
    "  call TEXT, version TEXT, device TEXT, time INTEGER, PRIMARY KEY (call, version, device));",
};

/* SQL compares names through these. Keys are never stored, so that a later release can know more
 * spellings. */
static const struct key_function {
    const char *name;
    map_key (*key_of)(const char *text);
} key_functions[] = {
    { "kernel_key", names_kernel_key },
    { "device_key", names_device_key },
    { "arch_key", names_arch_key },
};

static void compute_key(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    const struct key_function *function = sqlite3_user_data(context);
    const char *text = (const char *)sqlite3_value_text(values[0]);

    sqlite3_result_int64(context, (sqlite3_int64)function->key_of(text ?: ""));
}

/* Anyone who can open the file can read every user's usage, and block our writes with a lock.
 * SQLite gives the journal the database's permissions. */
static void make_private(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
    struct stat status;

    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & (S_IRWXG | S_IRWXO))
        fchmod(fd, status.st_mode & S_IRWXU);
    close(fd);
}

static int inspect(struct store *store, size_t *out, struct fault *fault)
{
    static const char sql[] =
        "SELECT user_version AS format, application_id AS owner, quick_check AS health,"
        "  (SELECT count(*) FROM sqlite_master) AS objects"
        " FROM pragma_user_version, pragma_application_id, pragma_quick_check LIMIT 1";
    json_auto_t *rows = NULL;
    const json_t *found;
    json_int_t format;

    if (store_run(store, sql, NULL, &rows, fault) < 0)
        return -1;
    found = json_array_get(rows, 0);
    format = document_integer(found, "format");
    if (!document_has_text(found, "health", "ok"))
        return fault_set(fault, FAULT_STORAGE, "%s is corrupt: %.200s", store->path,
                         document_text(found, "health") ?: "");
    if (format > (json_int_t)COUNT_OF(migrations))
        return fault_set(fault, FAULT_STORAGE,
                         "%s has format %lld, which is newer than this paramd's %zu", store->path,
                         format, COUNT_OF(migrations));
    if (format < 0 ||
        (document_integer(found, "objects") && document_integer(found, "owner") != APPLICATION_ID))
        return fault_set(fault, FAULT_STORAGE, "%s is not paramd's database", store->path);
    *out = (size_t)format;
    return 0;
}

static int migrate(sqlite3 *database, size_t format)
{
    int status = SQLITE_OK;

    for (; status == SQLITE_OK && format < COUNT_OF(migrations); format++) {
        AUTO_FREE char *sql = memory_printf("BEGIN EXCLUSIVE; %s PRAGMA application_id = %d;"
                                            "PRAGMA user_version = %zu; COMMIT;",
                                            migrations[format], APPLICATION_ID, format + 1);

        status = sqlite3_exec(database, sql, NULL, NULL, NULL);
    }
    return status;
}

/* On a full or read-only disk, a converted temporary copy lets an old file's pins be served. */
static int switch_to_copy(struct store *store, size_t format)
{
    sqlite3_backup *backup = NULL;
    int status = SQLITE_ERROR;
    sqlite3 *copy;

    sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    if (sqlite3_open("", &copy) == SQLITE_OK)
        backup = sqlite3_backup_init(copy, "main", store->database, "main");
    if (backup)
        status = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    if (status != SQLITE_DONE || migrate(copy, format) != SQLITE_OK) {
        sqlite3_close(copy);
        return -1;
    }
    store_close(store);
    store->database = copy;
    store->is_copy = store->has_problem = true;
    fault_append(&store->problem,
                 " (it has an older format; `paramctl reload` tries again to convert it)");
    return 0;
}

/* The rollback journal, unlike a write-ahead log, can be read from a read-only directory, and
 * leaves one file that is safe to copy or replace. */
static int open_and_migrate(struct store *store, struct fault *fault)
{
    size_t format;

    make_private(store->path);
    if (sqlite3_open(store->path, &store->database) != SQLITE_OK)
        return store_explain(store, fault);
    sqlite3_busy_timeout(store->database, STORE_WAIT_MS);
    /* EXTRA also syncs the journal's removal, which is what commits a transaction. */
    if (inspect(store, &format, fault) < 0 ||
        store_run(store, "PRAGMA synchronous = EXTRA", NULL, NULL, fault) < 0)
        return -1;
    if (migrate(store->database, format) == SQLITE_OK)
        return 0;
    store_explain(store, fault);
    store->is_blank = format == 0;
    if (store->is_blank || sqlite3_errcode(store->database) == SQLITE_BUSY)
        return -1;
    return switch_to_copy(store, format);
}

int schema_open(struct store *store)
{
    store_close(store);
    store->has_problem = store->is_locked = store->is_blank = false;
    if (open_and_migrate(store, &store->problem) < 0 ||
        store_read_integer(store, "SELECT data_version AS value FROM pragma_data_version", NULL,
                           &store->data_version, &store->problem) < 0) {
        store->is_locked = sqlite3_errcode(store->database) == SQLITE_BUSY;
        store->has_problem = true;
        store_close(store);
        return -1;
    }
    for (size_t i = 0; i < COUNT_OF(key_functions); i++)
        sqlite3_create_function(store->database, key_functions[i].name, 1,
                                SQLITE_UTF8 | SQLITE_DETERMINISTIC, (void *)&key_functions[i],
                                compute_key, NULL, NULL);
    return 0;
}

bool schema_is_newer(const char *path)
{
    struct store store = { .path = (char *)path };
    json_int_t format = 0;
    struct fault ignored;

    if (sqlite3_open_v2(path, &store.database, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK)
        store_read_integer(&store, "SELECT user_version AS value FROM pragma_user_version", NULL,
                           &format, &ignored);
    store_close(&store);
    return format > (json_int_t)COUNT_OF(migrations);
}
