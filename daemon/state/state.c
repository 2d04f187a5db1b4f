#include "daemon/state/state.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "daemon/state/history.h"
#include "daemon/state/measured.h"
#include "daemon/state/schema.h"
#include "daemon/state/unrestricted.h"
#include "daemon/state/verdicts.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/base/paths.h"

enum {
    CHECK_WAIT_MS = 100, /* a routine check must not hold up other tasks */
};

int state_init(struct state *state, char *directory, struct fault *fault)
{
    *state = (struct state){ .lock.fd = -1 };
    store_init(&state->store, directory);
    paths_make_directory(directory); /* state_open reports a failure */
    return lock_take(&state->lock, directory, fault);
}

static void drop_loaded(struct state *state)
{
    if (state->loaded)
        own_records_free(state->loaded);
    free(state->loaded);
    state->loaded = NULL;
}

void state_free(struct state *state)
{
    drop_loaded(state);
    json_decref(state->own_changes);
    json_decref(state->unsaved_failures);
    json_decref(state->unsaved_holds);
    autotune_set_release(state->autotune);
    active_free(&state->active);
    json_decref(state->verdicts);
    store_free(&state->store);
    lock_release(&state->lock);
}

static void replace_verdicts(struct state *state, json_t *verdicts)
{
    json_decref(state->verdicts);
    state->verdicts = json_incref(verdicts);
}

/* Takes `set`. */
static void replace_autotune(struct state *state, struct autotune_set *set)
{
    autotune_set_release(state->autotune);
    state->autotune = set;
    state->has_changes = true;
}

static int load_autotune(struct state *state, struct fault *fault)
{
    struct autotune_set *set;

    drop_loaded(state);
    state->loaded = memory_new(1, sizeof(*state->loaded));
    if (autotune_table_load_own(&state->store, state->loaded, fault) < 0 ||
        autotune_table_load_shared(&state->store, &set, fault) < 0) {
        drop_loaded(state);
        return -1;
    }
    own_records_replay(state->loaded, state->own_changes);
    replace_autotune(state, set);
    return 0;
}

static int open_and_load(struct state *state, struct fault *fault)
{
    struct store *store = &state->store;
    json_auto_t *verdicts = NULL;

    if (!paths_make_directory(store->directory))
        return fault_set(fault, FAULT_STORAGE, "cannot create %s: %m", store->directory);
    if (lock_take(&state->lock, store->directory, fault) < 0)
        return -1;
    if (schema_open(store) < 0) {
        *fault = store->problem;
        return -1;
    }
    if (runs_last_job(store, &state->last_job, fault) < 0 ||
        verdicts_load(store, &verdicts, fault) < 0 || load_autotune(state, fault) < 0 ||
        history_load(store, &state->active, &state->has_stale_active, fault) < 0)
        return -1;
    verdicts_add_unsaved(verdicts, state->unsaved_failures);
    replace_verdicts(state, verdicts);
    state->knowledge = STATE_READ;
    state->has_changes = true;
    return 0;
}

struct change {
    const char *what; /* for the log */
    const json_t *verdicts;
    json_t *entries;
    const struct run_end *end;
};

static int write_change(struct state *state, const struct change *change, json_t *verdicts,
                        struct fault *fault)
{
    const struct run_end *end = change->end;
    struct store *store = &state->store;
    int r = store_begin(store, fault);

    if (r == 0 && state->has_stale_active)
        r = history_rewrite_active(store, &state->active, fault);
    for (size_t i = 0; r == 0 && i < json_array_size(state->unsaved_failures); i++)
        r = verdicts_save(store, verdicts, json_array_get(state->unsaved_failures, i), fault);
    for (size_t i = 0; r == 0 && i < json_array_size(change->verdicts); i++)
        r = verdicts_save(store, verdicts, json_array_get(change->verdicts, i), fault);
    for (size_t i = 0; r == 0 && i < json_array_size(change->entries); i++)
        r = history_append(store, &state->active, json_array_get(change->entries, i), fault);
    if (r == 0 && end)
        r = runs_set_outcome(store, end->job, end->outcome, end->result, fault);
    if (r == 0 && end)
        r = measured_add_run(store, end->job, fault);
    return store_end(store, r, change->what, fault);
}

/* A row that was found wrong is withheld even if that cannot be written. */
static void keep_failures(struct state *state, const json_t *reached)
{
    json_auto_t *failures = json_array(), *verdicts = json_copy(state->verdicts) ?: json_array();
    json_t *verdict;
    size_t i;

    json_array_foreach(reached, i, verdict)
        if (!document_has_text(verdict, "verdict", "passed"))
            json_array_append(failures, verdict);
    if (json_array_size(failures) == 0)
        return;
    state->unsaved_failures = state->unsaved_failures ?: json_array();
    json_array_extend(state->unsaved_failures, failures);
    verdicts_add_unsaved(verdicts, failures);
    replace_verdicts(state, verdicts);
    state->has_changes = true;
}

/* Apart from failed verdicts, the copy in memory changes only if the database does. */
static int save(struct state *state, const struct change *change, struct fault *fault)
{
    json_auto_t *verdicts =
        change->verdicts || state->unsaved_failures ? json_copy(state->verdicts) : NULL;
    json_t *entry;
    size_t i;

    json_array_foreach(change->entries, i, entry)
        if (active_check(entry, fault) < 0)
            return -1;
    if (write_change(state, change, verdicts, fault) < 0) {
        active_settle(&state->active, false);
        json_array_foreach(change->entries, i, entry)
            json_object_del(entry, "id");
        keep_failures(state, change->verdicts);
        return -1;
    }
    active_settle(&state->active, true);
    if (verdicts)
        replace_verdicts(state, verdicts);
    json_decref(state->unsaved_failures);
    state->unsaved_failures = NULL;
    state->has_stale_active = false;
    state->has_changes |= json_array_size(change->verdicts) || json_array_size(change->entries);
    return 0;
}

static enum state_knowledge judge_unread(const struct state *state)
{
    struct stat file;

    if (stat(state->store.path, &file) < 0 ? errno == ENOENT || errno == ENOTDIR
                                           : file.st_size == 0)
        return STATE_NONE;
    return unrestricted_is_marked(state->store.directory) ? STATE_UNREAD : STATE_UNREAD_BANS;
}

/* If the database cannot be read, what was last read from it goes on serving. */
void state_open(struct state *state)
{
    struct store *store = &state->store;
    struct fault fault;

    if (open_and_load(state, &fault) < 0) {
        store_close(store);
        if (state->knowledge != STATE_READ)
            state->knowledge = judge_unread(state);
        if (state->knowledge == STATE_UNREAD_BANS)
            fault_append(&fault, "; it may hold bans, so delivery is off until it can be read");
        store->has_problem = true;
        store->problem = fault;
        return;
    }
    store_check(store, CHECK_WAIT_MS);
    if (state->has_stale_active && !store->has_problem)
        save(state, &(struct change){ .what = "the list of active entries" }, &fault);
}

void state_check(struct state *state)
{
    struct store *store = &state->store;
    struct fault logged;

    lock_renew(&state->lock);
    if (store->database ? store_check(store, CHECK_WAIT_MS) : store->is_locked || store->is_blank)
        state_open(state);
    if (state->unsaved_failures && !store->has_problem)
        save(state, &(struct change){ .what = "a verdict" }, &logged);
}

int state_check_writable(struct state *state, struct fault *fault)
{
    store_check(&state->store, STORE_WAIT_MS);
    if (!state->store.has_problem)
        return 0;
    *fault = state->store.problem;
    return -1;
}

json_t *state_report(const struct state *state)
{
    const struct store *store = &state->store;

    return json_pack("{so so* so*}", "path", json_string_nocheck(store->path), "last_job",
                     state->last_job ? json_integer(state->last_job) : NULL, "error",
                     store->has_problem ? json_string_nocheck(store->problem.message) : NULL);
}

int state_add_entries(struct state *state, json_t *entries, struct fault *fault)
{
    return save(state, &(struct change){ "a pin or a winner", .entries = entries }, fault);
}

int state_save_verdicts(struct state *state, const json_t *verdicts, struct fault *fault)
{
    return save(state, &(struct change){ "a verdict", .verdicts = verdicts }, fault);
}

int state_save_own_records(struct state *state, struct fault *fault)
{
    if (state->own_changes && autotune_table_save_own(&state->store, state->own_changes, fault) < 0)
        return -1;
    json_decref(state->own_changes);
    state->own_changes = NULL;
    return 0;
}

int state_change_autotune(struct state *state, autotune_change *change, const json_t *values,
                          json_int_t *count, struct fault *fault)
{
    struct store *store = &state->store;
    struct autotune_set *set = NULL;
    int r = store_begin(store, fault);

    if (r == 0)
        r = change(store, values, count, fault);
    if (r == 0 && *count)
        r = autotune_table_load_shared(store, &set, fault);
    if (store_end(store, r, "a Triton pin, ban or promotion", fault) < 0) {
        autotune_set_release(set);
        return -1;
    }
    if (set)
        replace_autotune(state, set);
    return 0;
}

void state_save_last_job(struct state *state, json_int_t job)
{
    struct fault logged;

    if (job > state->last_job && runs_set_last_job(&state->store, job, &logged) == 0)
        state->last_job = job;
}

int state_end_run(struct state *state, const struct run_end *end, struct fault *fault)
{
    return save(state, &(struct change){ "the end of a search", end->verdicts, end->winners, end },
                fault);
}

int state_prune(struct state *state, const json_t *limits, json_t **removed, struct fault *fault)
{
    static const struct {
        const char *counted_as, *sql;
    } steps[] = {
        { NULL, "UPDATE counters SET"
                " last_entry = max(last_entry, ifnull((SELECT max(id) FROM choices), 0)),"
                " last_job = max(last_job, ifnull((SELECT max(job) FROM runs), 0))" },
        { "entries", "DELETE FROM choices WHERE time <= :until AND id NOT IN active" },
        { "entries", "DELETE FROM triton WHERE removed <= :until" },
        { "runs",
          "DELETE FROM runs WHERE time <= :until AND (outcome NOTNULL OR time < :started)" },
        { "trials", "DELETE FROM trials WHERE job NOT IN (SELECT job FROM runs)" },
        { "usage", "DELETE FROM usage WHERE last_seen <= :until" },
        { NULL, "DELETE FROM raced WHERE time <= :until" },
    };
    struct store *store = &state->store;
    json_auto_t *counts = json_object();
    json_int_t total = 0, free_pages;
    struct fault ignored;
    int r = store_begin(store, fault);

    for (size_t i = 0; r == 0 && i < COUNT_OF(steps); i++) {
        r = store_run(store, steps[i].sql, limits, NULL, fault);
        if (r == 0 && steps[i].counted_as) {
            document_add(counts, steps[i].counted_as, sqlite3_changes(store->database));
            total += sqlite3_changes(store->database);
        }
    }
    if (store_end(store, r, "the pruning", fault) < 0)
        return -1;
    /* This only shrinks the file. If there is no room for it, later writes reuse the space. */
    if (store_read_integer(store, "SELECT freelist_count AS value FROM pragma_freelist_count", NULL,
                           &free_pages, &ignored) == 0 &&
        total + free_pages > 0)
        store_run(store, "VACUUM", NULL, NULL, &ignored);
    *removed = json_incref(counts);
    return 0;
}
