/* The state database, and the part of it that lookups depend on, which is also kept in memory.
 * For the disk thread. Each function that writes is one transaction; once its task has ended,
 * lookups see the change. */
#pragma once

#include "daemon/state/runs.h"
#include "daemon/state/store.h"

struct state {
    struct store store;
    json_t *overrides, *verdicts;
    json_t *report;   /* "path", "last_job", and any "error" */
    bool has_changes; /* since the last snapshot */
};

/* Takes `directory`. */
void state_init(struct state *state, char *directory);
void state_free(struct state *state);

/* Opens the database, or opens it again, and reads it. */
void state_open(struct state *state);

/* Fails if a write would. */
int state_check_writable(struct state *state, struct fault *fault);

/* Adds an entry from overrides_entry to the history, and sets its "id". */
int state_add_entry(struct state *state, json_t *entry, struct fault *fault);

/* `verdicts` is a list of the records that verdicts.h describes. */
int state_save_verdicts(struct state *state, const json_t *verdicts, struct fault *fault);

/* Everything that the end of a search stores. The lists may be NULL. */
struct run_end {
    int64_t job;
    const char *outcome;
    const json_t *result;   /* or NULL */
    const json_t *verdicts; /* as for state_save_verdicts */
    json_t *winners;        /* entries from overrides_entry; on success each gets its "id" */
};

int state_end_run(struct state *state, const struct run_end *end, struct fault *fault);
