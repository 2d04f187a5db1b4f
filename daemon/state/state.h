/* The state database, and the part of it that lookups depend on, which is also kept in memory.
 * For the disk thread. Each function that writes is one transaction; once its task has ended,
 * lookups see the change. */
#pragma once

#include "daemon/state/active.h"
#include "daemon/state/autotune_table.h"
#include "daemon/state/lock.h"
#include "daemon/state/runs.h"

/* How much of the database is in memory. */
enum state_knowledge {
    STATE_NONE, /* there has been no database to read */
    STATE_READ,
    STATE_UNREAD,      /* it could never be read, but is known to withhold nothing */
    STATE_UNREAD_BANS, /* it could never be read, and may hold bans or failed verdicts */
};

struct state {
    struct store store;
    struct state_lock lock;
    enum state_knowledge knowledge;

    struct active active;
    bool has_stale_active; /* see history_load */
    json_t *verdicts;      /* snapshots share the list, so it is replaced and never changed */
    json_int_t last_job;   /* the highest number that is stored */
    struct autotune_set *autotune; /* pins, bans and promoted records; replaced and never changed */
    bool has_changes;              /* to the above, since the last snapshot */

    /* Users' own Triton records belong to the loop. */
    json_t *own_changes;        /* those that are not yet written; see own_records.h */
    struct own_records *loaded; /* as just read, for the loop to take; or NULL */

    json_t *unsaved_failures; /* verdicts that hold, though they are not yet written; or NULL */
    json_t *unsaved_holds;    /* or NULL; see holds.h */
};

/* Takes `directory`. Fails if another daemon is using it. */
int state_init(struct state *state, char *directory, struct fault *fault);
void state_free(struct state *state);

/* Opens the database, or opens it again, and reads it. */
void state_open(struct state *state);

/* Call every few seconds. It notices what others have done to the database and its disk. */
void state_check(struct state *state);

/* Fails if a write would. */
int state_check_writable(struct state *state, struct fault *fault);

/* A new object with the database's "path", its "last_job", and any "error". */
json_t *state_report(const struct state *state);

/* Adds a list of entries from overrides_entry to the history. On success each gets its "id". */
int state_add_entries(struct state *state, json_t *entries, struct fault *fault);

/* `verdicts` is a list of objects as verdicts_save takes them. */
int state_save_verdicts(struct state *state, const json_t *verdicts, struct fault *fault);

/* Writes `own_changes`. They are kept for next time if that fails. */
int state_save_own_records(struct state *state, struct fault *fault);

/* Changes the Triton pins, bans or promoted records. `count` is of the rows that it affected. */
int state_change_autotune(struct state *state, autotune_change *change, const json_t *values,
                          json_int_t *count, struct fault *fault);

/* Notes that job numbers up to this one are taken. A failure is logged. */
void state_save_last_job(struct state *state, json_int_t job);

/* Everything that the end of a search stores. The lists may be NULL. */
struct run_end {
    int64_t job;
    const char *outcome;
    const json_t *result;   /* or NULL */
    const json_t *verdicts; /* as for state_save_verdicts */
    json_t *winners;        /* entries from overrides_entry; on success each gets its "id" */
};

int state_end_run(struct state *state, const struct run_end *end, struct fault *fault);

/* Removes what was last changed at or before the time "until" in `limits`. A search without an
 * outcome stays if it began at or after "started", as it may still be running. Gives a new object
 * that counts the "entries", "runs", "trials" and "usage" removed. */
int state_prune(struct state *state, const json_t *limits, json_t **removed, struct fault *fault);
