#include "daemon/state/runs.h"

#include "daemon/state/verdicts.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"

void runs_hide_calls(json_t *part)
{
    static const char *const fields[] = { "idle_calls", "gains", "detail", "usage_warning" };

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_del(part, fields[i]);
    if (json_is_array(json_object_get(part, "calls")))
        json_object_set_new(part, "calls", json_array());
}

static json_t *subject_values(const struct run_subject *subject)
{
    return json_pack("{ss ss ss}", "device", subject->device, "kernel", subject->kernel,
                     "precision", subject->precision);
}

static int trim_runs(struct store *store, struct fault *fault)
{
    static const char find[] =
        "SELECT job AS value FROM runs ORDER BY job DESC LIMIT 1 OFFSET :most";
    json_auto_t *values = json_pack("{si}", "most", RUNS_MAX);
    json_int_t too_old;

    if (store_read_integer(store, find, values, &too_old, fault) < 0)
        return -1;
    json_object_set_new(values, "too_old", json_integer(too_old));
    if (store_run(store, "DELETE FROM trials WHERE job <= :too_old", values, NULL, fault) < 0)
        return -1;
    return store_run(store, "DELETE FROM runs WHERE job <= :too_old", values, NULL, fault);
}

static int add_run(struct store *store, const struct run_start *start, struct fault *fault)
{
    static const char insert[] =
        "INSERT INTO runs (job, time, device, driver, kernel, precision, started)"
        " VALUES (:job, :time, :device, :driver, :kernel, :precision, :started)"
        " ON CONFLICT (job) DO NOTHING";
    json_auto_t *values =
        json_pack("{sI sI ss* sO}", "job", (json_int_t)start->job, "time", (json_int_t)start->time,
                  "driver", start->driver, "started", start->started);

    json_object_update_new(values, subject_values(&start->subject));
    if (store_run(store, insert, values, NULL, fault) < 0)
        return -1;
    return sqlite3_changes(store->database) > 0 ? trim_runs(store, fault) : 0;
}

int runs_add(struct store *store, const struct run_start *start, const json_t *trials,
             struct fault *fault)
{
    static const char trim[] =
        "DELETE FROM trials WHERE rowid <= (SELECT max(rowid) FROM trials) - :most";
    json_auto_t *values =
        json_pack("{sI si}", "job", (json_int_t)start->job, "most", RUNS_MAX_TRIALS);
    int r = store_begin(store, fault);

    if (r == 0)
        r = add_run(store, start, fault);
    for (size_t i = 0; r == 0 && i < json_array_size(trials); i++) {
        json_object_set(values, "trial", json_array_get(trials, i));
        r = store_run(store, "INSERT INTO trials VALUES (:job, :trial)", values, NULL, fault);
    }
    if (r == 0)
        r = store_run(store, trim, values, NULL, fault);
    return store_end(store, r, trials ? "a search's trials" : "the start of a search", fault);
}

int runs_earlier_trials(struct store *store, const struct run_subject *subject, json_t **rows,
                        struct fault *fault)
{
    static const char sql[] =
        "SELECT driver, started, trial FROM trials JOIN runs USING (job) WHERE trials.rowid IN"
        " (SELECT trials.rowid FROM runs CROSS JOIN trials USING (job)"
        "  WHERE device = :device AND kernel = :kernel AND precision = :precision"
        "  ORDER BY runs.job DESC, trials.rowid DESC LIMIT :most)"
        " ORDER BY trials.rowid";
    json_auto_t *values = subject_values(subject);

    json_object_set_new(values, "most", json_integer(RUNS_MAX_EARLIER_TRIALS));
    return store_run(store, sql, values, rows, fault);
}

int runs_unfinished_trials(struct store *store, const struct run_subject *subject,
                           const char *driver, const char *version, json_t **rows,
                           struct fault *fault)
{
    static const char sql[] =
        "WITH same AS (SELECT job, driver, started, result IS NOT NULL AS is_finished FROM runs"
        "  WHERE device = :device AND kernel = :kernel AND precision = :precision)"
        "SELECT text FROM (SELECT trial || '' AS text, trials.rowid AS place"
        "  FROM same CROSS JOIN trials USING (job)"
        "  WHERE job > ifnull((SELECT max(job) FROM same WHERE is_finished), 0)"
        "   AND driver = :driver AND json_extract(started, '$.version') = :version"
        "  ORDER BY place DESC LIMIT :most) ORDER BY place";
    json_auto_t *values = json_pack("{ss* ss* si}", "driver", driver, "version", version, "most",
                                    RUNS_MAX_EARLIER_TRIALS);

    json_object_update_new(values, subject_values(subject));
    return store_run(store, sql, values, rows, fault);
}

int runs_idle_calls(struct store *store, const char *device, const json_t *libraries,
                    json_int_t since, json_t **rows, struct fault *fault)
{
    static const char sql[] =
        "SELECT DISTINCT value AS call FROM runs, json_each(started, '$.idle_calls')"
        " WHERE device = :device AND time >= :since AND outcome != 'cancelled'"
        "  AND json_extract(started, '$.version') IN (SELECT value FROM json_each(:libraries))";
    json_auto_t *values =
        json_pack("{ss sO* sI}", "device", device, "libraries", libraries, "since", since);

    return store_run(store, sql, values, rows, fault);
}

int runs_set_outcome(struct store *store, int64_t job, const char *outcome, const json_t *result,
                     struct fault *fault)
{
    json_auto_t *values =
        json_pack("{sI ss sO*}", "job", (json_int_t)job, "outcome", outcome, "result", result);

    return store_run(store, "UPDATE runs SET outcome = :outcome, result = :result WHERE job = :job",
                     values, NULL, fault);
}

int runs_last_job(struct store *store, json_int_t *job, struct fault *fault)
{
    static const char sql[] =
        "SELECT max(last_job, ifnull((SELECT max(job) FROM runs), 0)) AS value FROM counters";

    return store_read_integer(store, sql, NULL, job, fault);
}

int runs_set_last_job(struct store *store, json_int_t job, struct fault *fault)
{
    json_auto_t *values = json_pack("{sI}", "job", job);
    int r = store_begin(store, fault);

    if (r == 0)
        r = store_run(store, "UPDATE counters SET last_job = max(last_job, :job)", values, NULL,
                      fault);
    return store_end(store, r, "a job's number", fault);
}

static bool is_hidden(const json_t *run, const json_t *filter)
{
    return !json_object_get(filter, "admin") && document_has_text(run, "kernel", RUNS_CALLS_KERNEL);
}

struct listing {
    const struct catalog *catalog;
    const json_t *filter;
};

/* `winner` takes from the run what it does not state. */
static bool is_withheld(const struct catalog *catalog, json_t *run, json_t *winner)
{
    json_auto_t *row = json_copy(run);

    json_object_update(row, winner);
    return verdicts_has_failed(catalog, document_text(row, "kernel"), row);
}

static json_t *present_run(const void *context, json_t *run)
{
    const struct listing *listing = context;
    json_t *result = json_object_get(run, "result"), *winner;
    json_int_t withheld =
        json_object_get(result, "params") && is_withheld(listing->catalog, run, result);
    size_t i;

    json_array_foreach(json_object_get(result, "rows"), i, winner)
        withheld += is_withheld(listing->catalog, run, winner);
    if (withheld)
        json_object_set_new(run, "withheld", json_integer(withheld));
    if (is_hidden(run, listing->filter)) {
        runs_hide_calls(json_object_get(run, "started"));
        runs_hide_calls(result);
    }
    return run;
}

int runs_list(struct store *store, const struct catalog *catalog, json_t *filter,
              const struct page *page, struct fault *fault)
{
    /* A search is always of a named device, so none matches an architecture alone. */
    static const char sql[] = "SELECT *, job AS cursor FROM runs WHERE job < ifnull(nullif(:after, "
                              "0), 9223372036854775807)"
                              " AND (:job IS NULL OR job = :job) AND :arch IS NULL"
                              " AND (:kernel IS NULL OR kernel_key(kernel) = kernel_key(:kernel))"
                              " AND (:device IS NULL OR device_key(device) = device_key(:device))"
                              " AND (:precision IS NULL OR precision = :precision)"
                              " ORDER BY job DESC";
    const struct listing listing = { catalog, filter };
    const struct page_source source = { "runs", sql, filter, present_run, &listing, NULL };

    return page_fill(page, store, &source, fault);
}

static json_t *present_trial(const void *filter, json_t *row)
{
    json_t *trial = json_object_get(row, "trial");

    if (is_hidden(row, filter))
        runs_hide_calls(trial);
    return trial;
}

int runs_list_trials(struct store *store, json_t *filter, const struct page *page,
                     struct fault *fault)
{
    static const char sql[] =
        "SELECT kernel, trial, trials.rowid AS cursor FROM trials JOIN runs USING (job)"
        " WHERE job = :job AND trials.rowid > :after ORDER BY trials.rowid";
    const struct page_source source = { "trials", sql, filter, present_trial, filter, NULL };
    json_int_t exists;

    if (store_read_integer(store, "SELECT 1 AS value FROM runs WHERE job = :job", filter, &exists,
                           fault) < 0)
        return -1;
    if (!exists)
        return fault_set(fault, FAULT_NOT_FOUND, "job %lld was not a search",
                         document_integer(filter, "job"));
    return page_fill(page, store, &source, fault);
}
