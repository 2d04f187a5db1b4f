#include "daemon/state/runs.h"

#include <time.h>

static json_t *subject_values(const struct run_subject *subject)
{
    return json_pack("{ss ss ss}", "device", subject->device, "kernel", subject->kernel,
                     "precision", subject->precision);
}

int runs_begin(struct store *store, const struct run_start *start, struct fault *fault)
{
    json_auto_t *values =
        json_pack("{sI sI ss* sO}", "job", (json_int_t)start->job, "time", (json_int_t)time(NULL),
                  "driver", start->driver, "started", start->started);

    json_object_update_new(values, subject_values(&start->subject));
    return store_run(
        store,
        "INSERT OR REPLACE INTO runs (job, time, device, driver, kernel, precision,"
        " started) VALUES (:job, :time, :device, :driver, :kernel, :precision, :started)",
        values, NULL, fault);
}

int runs_add_trials(struct store *store, int64_t job, const json_t *trials, struct fault *fault)
{
    json_auto_t *values = json_pack("{sI}", "job", (json_int_t)job);
    int r = store_begin(store, fault);

    for (size_t i = 0; r == 0 && i < json_array_size(trials); i++) {
        json_object_set(values, "trial", json_array_get(trials, i));
        r = store_run(store, "INSERT INTO trials VALUES (:job, :trial)", values, NULL, fault);
    }
    return store_end(store, r, fault);
}

int runs_earlier_trials(struct store *store, const struct run_subject *subject, json_t **rows,
                        struct fault *fault)
{
    json_auto_t *values = subject_values(subject);

    return store_run(store,
                     "SELECT driver, started, trial FROM runs JOIN trials USING (job)"
                     " WHERE device = :device AND kernel = :kernel AND precision = :precision"
                     " ORDER BY trials.rowid",
                     values, rows, fault);
}

int runs_set_outcome(struct store *store, int64_t job, const char *outcome, const json_t *result,
                     struct fault *fault)
{
    json_auto_t *values =
        json_pack("{sI ss sO*}", "job", (json_int_t)job, "outcome", outcome, "result", result);

    return store_run(store, "UPDATE runs SET outcome = :outcome, result = :result WHERE job = :job",
                     values, NULL, fault);
}

int runs_list(struct store *store, json_t **runs, struct fault *fault)
{
    return store_run(store, "SELECT * FROM runs ORDER BY job DESC", NULL, runs, fault);
}

int runs_list_trials(struct store *store, int64_t job, json_t **trials, struct fault *fault)
{
    json_auto_t *values = json_pack("{sI}", "job", (json_int_t)job), *rows = NULL;
    json_t *row;
    size_t i;

    if (store_run(store,
                  "SELECT trial FROM runs LEFT JOIN trials USING (job) WHERE job = :job"
                  " ORDER BY trials.rowid",
                  values, &rows, fault) < 0)
        return -1;
    if (json_array_size(rows) == 0)
        return fault_set(fault, FAULT_NOT_FOUND, "job %lld was not a search", (long long)job);
    *trials = json_array();
    json_array_foreach(rows, i, row)
        json_array_append(*trials, json_object_get(row, "trial"));
    return 0;
}
