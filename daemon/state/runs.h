/* Searches and their trials in the database. For the disk thread. A search ends with
 * state_end_run. */
#pragma once

#include <stdint.h>

#include "daemon/state/store.h"

/* What a search is about. Earlier searches with the same subject give it its first trials. */
struct run_subject {
    const char *device, *kernel, *precision;
};

struct run_start {
    int64_t job;
    struct run_subject subject;
    const char *driver;
    const json_t *started; /* an object that says how the kernel is run; `history` shows it */
};

int runs_begin(struct store *store, const struct run_start *start, struct fault *fault);

/* Saves a list of trials, which are objects, in one transaction. */
int runs_add_trials(struct store *store, int64_t job, const json_t *trials, struct fault *fault);

/* A new list of {"driver", "started", "trial"}, oldest first. */
int runs_earlier_trials(struct store *store, const struct run_subject *subject, json_t **rows,
                        struct fault *fault);

/* A part of state_end_run's transaction. */
int runs_set_outcome(struct store *store, int64_t job, const char *outcome, const json_t *result,
                     struct fault *fault);

/* Every search, newest first. */
int runs_list(struct store *store, json_t **runs, struct fault *fault);

/* The trials of one search, in order. */
int runs_list_trials(struct store *store, int64_t job, json_t **trials, struct fault *fault);
