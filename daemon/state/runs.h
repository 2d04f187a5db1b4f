/* Searches and their trials in the database. For the disk thread. A search ends with
 * state_end_run. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "daemon/state/page.h"
#include "tables/resolve/catalog.h"

/* Past the first two, the oldest are deleted. */
enum {
    RUNS_MAX = 10000,
    RUNS_MAX_TRIALS = 1000000,      /* of all searches together */
    RUNS_MAX_EARLIER_TRIALS = 5000, /* that one search starts from */
};

/* The kernel of a search for users' calls. Only administrators may see those. */
#define RUNS_CALLS_KERNEL "calls"

/* Removes whatever could name a call from a search's start, trial or result, which may be NULL. */
void runs_hide_calls(json_t *part);

/* What a search is about. Earlier searches with the same subject give it its first trials. */
struct run_subject {
    const char *device, *kernel, *precision;
};

struct run_start {
    int64_t job;
    time_t time;
    struct run_subject subject;
    const char *driver;
    const json_t *started; /* an object that says how the kernel is run; `history` shows it */
};

/* Saves a list of trials, which are objects, in one transaction. `trials` may be NULL. It first
 * adds the search if that is missing, as it is after a failed write or in a replaced database. */
int runs_add(struct store *store, const struct run_start *start, const json_t *trials,
             struct fault *fault);

/* A new list of {"driver", "started", "trial"} for the newest trials, oldest first. */
int runs_earlier_trials(struct store *store, const struct run_subject *subject, json_t **rows,
                        struct fault *fault);

/* For a search for calls: a new list of {"text"} for the newest trials since the subject's last
 * search that ran to its end, oldest first. They are those with this driver and library. */
int runs_unfinished_trials(struct store *store, const struct run_subject *subject,
                           const char *driver, const char *version, json_t **rows,
                           struct fault *fault);

/* A new list of {"call"}: the calls that idle searches on the device have tuned since that time,
 * with one of these libraries' versions. Cancelled searches do not count. */
int runs_idle_calls(struct store *store, const char *device, const json_t *libraries,
                    json_int_t since, json_t **rows, struct fault *fault);

/* A part of state_end_run's transaction. */
int runs_set_outcome(struct store *store, int64_t job, const char *outcome, const json_t *result,
                     struct fault *fault);

/* The highest number that a job has ever had. Setting it is one transaction. */
int runs_last_job(struct store *store, json_int_t *job, struct fault *fault);
int runs_set_last_job(struct store *store, json_int_t job, struct fault *fault);

/* Lists "runs", newest first. `filter` may have "kernel", "device", "arch", "precision" and "job".
 * Unless it has "admin", both listings hide users' calls. */
int runs_list(struct store *store, const struct catalog *catalog, json_t *filter,
              const struct page *page, struct fault *fault);

/* Lists the "trials" of the filter's "job", in order. */
int runs_list_trials(struct store *store, json_t *filter, const struct page *page,
                     struct fault *fault);
