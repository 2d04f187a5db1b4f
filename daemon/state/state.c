#include "daemon/state/state.h"

#include "daemon/state/overrides.h"
#include "daemon/state/verdicts.h"

void state_init(struct state *state, char *directory)
{
    *state = (struct state){ 0 };
    store_init(&state->store, directory);
}

void state_free(struct state *state)
{
    json_decref(state->overrides);
    json_decref(state->verdicts);
    json_decref(state->report);
    store_free(&state->store);
}

static void replace(json_t **held, json_t *value)
{
    json_decref(*held);
    *held = value;
}

/* If the database cannot be read, what was last read from it goes on serving. */
static void read_state(struct state *state)
{
    struct store *store = &state->store;
    json_auto_t *overrides = NULL, *verdicts = NULL, *jobs = NULL;
    json_t *report = json_pack("{so}", "path", json_string_nocheck(store->path));
    struct fault fault;

    if (overrides_read(store, &overrides, &fault) < 0 ||
        store_run(store, "SELECT * FROM verdicts", NULL, &verdicts, &fault) < 0 ||
        store_run(store, "SELECT max(job) AS last_job FROM runs", NULL, &jobs, &fault) < 0) {
        json_object_set_new(report, "error", json_string_nocheck(fault.message));
    } else {
        replace(&state->overrides, json_incref(overrides));
        replace(&state->verdicts, json_incref(verdicts));
        json_object_update(report, json_array_get(jobs, 0));
        if (sqlite3_db_readonly(store->database, "main"))
            json_object_set_new(report, "error", json_sprintf("%s is read-only", store->path));
    }
    replace(&state->report, report);
    state->has_changes = true;
}

void state_open(struct state *state)
{
    store_open(&state->store); /* a failure shows in the first statement */
    read_state(state);
}

int state_check_writable(struct state *state, struct fault *fault)
{
    return store_run(&state->store, "DELETE FROM trials WHERE 0", NULL, NULL, fault);
}

static int save(struct state *state, const json_t *verdicts, json_t *entries,
                const struct run_end *end, struct fault *fault)
{
    struct store *store = &state->store;
    int r = store_begin(store, fault);

    for (size_t i = 0; r == 0 && i < json_array_size(verdicts); i++)
        r = verdicts_save(store, json_array_get(verdicts, i), fault);
    for (size_t i = 0; r == 0 && i < json_array_size(entries); i++)
        r = overrides_append(store, json_array_get(entries, i), fault);
    if (r == 0 && end)
        r = runs_set_outcome(store, end->job, end->outcome, end->result, fault);
    r = store_end(store, r, fault);
    for (size_t i = 0; r < 0 && i < json_array_size(entries); i++)
        json_object_del(json_array_get(entries, i), "id");
    if (r == 0 && json_array_size(verdicts) + json_array_size(entries) > 0)
        read_state(state);
    return r;
}

int state_add_entry(struct state *state, json_t *entry, struct fault *fault)
{
    json_auto_t *entries = json_pack("[O]", entry);

    return save(state, NULL, entries, NULL, fault);
}

int state_save_verdicts(struct state *state, const json_t *verdicts, struct fault *fault)
{
    return save(state, verdicts, NULL, NULL, fault);
}

int state_end_run(struct state *state, const struct run_end *end, struct fault *fault)
{
    return save(state, end->verdicts, end->winners, end, fault);
}
