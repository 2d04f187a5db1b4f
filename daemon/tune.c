/* The tune job. The worker searches; this briefs it, stores each trial, and serves the winner. */
#include <sys/utsname.h>

#include "daemon/choices.h"
#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/methods.h"
#include "daemon/verdicts.h"
#include "tables/document.h"
#include "tables/related.h"

enum {
    DEFAULT_BUDGET = 60,
    MAX_BUDGET = 7 * 24 * 3600,
    OVERRUN_SECONDS = 120, /* for the first build and the final race */
    MAX_RELATED = 32,
};

/* Asked when the job's turn comes, as the job before it may have changed the answer. */
static void add_starting_points(const struct catalog *catalog, json_t *order)
{
    const json_t *device = json_object_get(order, "device");
    struct query query = {
        .kernel = document_text(order, "kernel"),
        .device.name = document_text(device, "name"),
        .device.arch = document_text(device, "arch"),
    };
    struct ranking ranking = { 0 };
    struct values given;
    struct answer answer;
    struct fault ignored;

    query.library_version = node_library_version(&catalog->node, query.kernel);
    if (precision_parse(document_text(order, "precision"), &query.precision, &ignored) < 0 ||
        values_from_json(&given, json_object_get(order, "shape"), &ignored) < 0 ||
        resolve_subject(catalog, &query, &answer, &ignored) < 0 || !answer.kernel->description)
        return;
    query.shape = answer.kernel->description->shape;
    for (size_t i = 0; i < given.count; i++)
        values_set(&query.shape, given.names[i], given.numbers[i]);
    json_object_set_new(order, "seeds",
                        related_params(answer.kernel, &answer.target.identity, query.precision,
                                       &query.shape, MAX_RELATED));
    if (resolve(catalog, &query, &ranking, &answer, &ignored) == 0)
        json_object_update_new(
            order,
            json_pack("{so sb ss}", "incumbent", values_to_json(&answer.params), "incumbent_is_own",
                      answer.candidate->match == MATCH_DEVICE, "incumbent_origin",
                      origin_name(answer.candidate->table->file->origin)));
    answer_clear(&answer);
    ranking_free(&ranking);
}

static bool is_current_driver(const json_t *order, const json_t *run)
{
    const json_t *backends = json_object_get(json_object_get(order, "device"), "backends");
    const char *backend = document_text(json_object_get(run, "started"), "backend") ?: "";

    return json_equal(json_object_get(json_object_get(backends, backend), "driver"),
                      json_object_get(run, "driver"));
}

/* A search that could not be stored would be wasted, so that is found out first. */
static int brief(struct keeper *keeper, struct task *task)
{
    json_t *order = task->input, *trials = json_array(), *row;
    json_auto_t *rows = NULL, *subject = json_copy(order);
    size_t i;

    json_object_set_new(order, "trials", trials);
    json_object_set(subject, "device", json_object_get(json_object_get(order, "device"), "name"));
    if (store_run(&keeper->store, "DELETE FROM trials WHERE 0", NULL, NULL, &task->fault) < 0 ||
        store_run(&keeper->store,
                  "SELECT driver, started, trial FROM runs JOIN trials USING (job)"
                  " WHERE device = :device AND kernel = :kernel AND precision = :precision"
                  " ORDER BY trials.rowid",
                  subject, &rows, &task->fault) < 0)
        return fault_wrap(&task->fault, "a search could not be saved");
    json_array_foreach(rows, i, row) {
        json_t *trial = json_object_get(row, "trial");

        if (is_current_driver(order, row) &&
            json_object_update_missing(trial, json_object_get(row, "started")) == 0)
            json_array_append(trials, trial);
    }
    add_starting_points(&keeper->latest->catalog, order);
    return 0;
}

static void after_briefing(UNUSED struct daemon *daemon, struct task *task)
{
    struct job *job = task->context;

    if (task->status < 0) {
        job_finish(job, "failed", &task->fault);
        return;
    }
    json_object_update(job->order, task->input);
    job_launch(job);
}

/* Tasks end in order and the job ends with its last one, so it outlives each of them. */
static void submit(struct job *job, task_work *work, json_t *input,
                   void (*done)(struct daemon *, struct task *))
{
    struct task *task = keeper_task(work, input);

    task->done = done;
    task->context = job;
    keeper_submit(job->daemon, task);
}

static void prepare(struct job *job)
{
    submit(job, brief, json_copy(job->order), after_briefing);
}

static int save_start(struct keeper *keeper, struct task *task)
{
    return store_run(
        &keeper->store,
        "INSERT OR REPLACE INTO runs (job, time, device, driver, kernel, precision,"
        " started) VALUES (:job, :time, :device, :driver, :kernel, :precision, :started)",
        task->input, NULL, &task->fault);
}

static int save_trial(struct keeper *keeper, struct task *task)
{
    return store_run(&keeper->store, "INSERT INTO trials VALUES (:job, :trial)", task->input, NULL,
                     &task->fault);
}

/* A client hears of a trial only once it is on the disk. */
static void after_saving_trial(UNUSED struct daemon *daemon, struct task *task)
{
    struct job *job = task->context;
    json_auto_t *trial = json_copy(json_object_get(task->input, "trial"));

    if (task->status < 0)
        json_object_set_new(trial, "not_saved", json_string_nocheck(task->fault.message));
    json_object_set_new(job->summary, "trials",
                        json_integer(document_integer(job->summary, "trials") + 1));
    job_notify(job, "trial", trial);
}

static bool on_event(struct job *job, const char *name, json_t *event)
{
    const bool is_trial = job->started && strcmp(name, "trial") == 0;

    if (is_trial) {
        submit(job, save_trial, json_pack("{sI sO}", "job", (json_int_t)job->id, "trial", event),
               after_saving_trial);
    } else if (strcmp(name, "started") == 0) {
        json_t *record = job_record(job);

        json_object_set(record, "started", event);
        submit(job, save_start, record, NULL);
    }
    return is_trial;
}

static json_t *describe_winner(const json_t *record, const json_t *result)
{
    const json_t *after = json_object_get(result, "after");
    struct utsname host;

    uname(&host);
    return json_pack("{ss so so* sO sO sO sO sO sO* sO* sO* sO* sO*}", "origin", "tuned", "source",
                     json_sprintf("job %lld", document_integer(record, "job")), "node",
                     json_string(host.nodename), "time", json_object_get(record, "time"), "driver",
                     json_object_get(record, "driver"), "runner", json_object_get(record, "runner"),
                     "backend", json_object_get(record, "backend"), "version",
                     json_object_get(record, "version"), "shape", json_object_get(result, "shape"),
                     "ms", json_object_get(after, "ms"), "rate", json_object_get(after, "rate"),
                     "unit", json_object_get(result, "unit"), "speedup",
                     json_object_get(result, "speedup"));
}

static json_t *make_winner(const struct job *job, const json_t *record)
{
    const json_t *device = json_object_get(job->order, "device");
    struct identity identity = {
        .name = document_text(device, "name"),
        .vendor = document_text(device, "vendor"),
        .arch = document_text(device, "arch"),
    };
    enum precision precision = PRECISION_ANY;
    struct values shape = { 0 };
    struct fault ignored;
    json_t *row;

    device_type_parse(document_text(device, "type"), &identity.type, &ignored);
    precision_parse(document_text(job->order, "precision"), &precision, &ignored);
    identity_derive(&identity);
    if (json_is_true(json_object_get(job->result, "shape_specific")))
        values_from_json(&shape, json_object_get(job->result, "shape"), &ignored);
    row = choices_row(&identity, ORIGIN_TUNED, precision, &shape);
    json_object_set(row, "params", json_object_get(job->result, "params"));
    json_object_set_new(row, "about", describe_winner(record, job->result));
    return choices_entry("tune", ORIGIN_TUNED, document_text(job->order, "kernel"), row,
                         job->call->user->uid);
}

static int save_end(struct keeper *keeper, struct task *task)
{
    json_t *winner = json_object_get(task->input, "winner");
    struct store *store = &keeper->store;
    int r = 0;

    if (winner) {
        r = verdicts_save(store, task->input, &task->fault)
                ?: choices_append(store, winner, &task->fault);
        keeper_read_state(keeper);
    }
    return r
               ?: store_run(store,
                            "UPDATE runs SET outcome = :outcome, result = :result WHERE job = :job",
                            task->input, NULL, &task->fault);
}

static void after_saving_end(UNUSED struct daemon *daemon, struct task *task)
{
    const json_t *winner = json_object_get(task->input, "winner");
    const char *message = document_text(task->input, "message");
    struct job *job = task->context;
    struct fault fault;

    json_object_set(job->result, "entry", json_object_get(winner, "id"));
    if (task->status < 0)
        json_object_set_new(job->result, "not_saved", json_string_nocheck(task->fault.message));
    if (message)
        fault_describe(&fault, (enum fault_code)document_integer(task->input, "code"), "%s",
                       message);
    job_finish(job, document_text(task->input, "outcome"), message ? &fault : NULL);
}

static void add_result(struct job *job, json_t *result, json_t *record)
{
    const bool improved = json_is_true(json_object_get(result, "improved"));

    job->result = json_pack("{sO sO sO sO*}", "kernel", json_object_get(record, "kernel"), "device",
                            json_object_get(record, "device"), "precision",
                            json_object_get(record, "precision"), "incumbent_origin",
                            json_object_get(job->order, "incumbent_origin"));
    json_object_update(job->result, result);
    json_object_set(record, "result", result);
    json_object_set_new(record, "outcome", json_string(improved ? "improved" : "kept"));
    if (improved)
        json_object_update_new(record,
                               json_pack("{so sO ss}", "winner", make_winner(job, record), "params",
                                         json_object_get(result, "params"), "verdict", "passed"));
}

static void on_end(struct job *job, enum worker_end end, json_t *result, const struct fault *fault)
{
    json_t *record = job_record(job);

    if (result)
        add_result(job, result, record);
    else
        json_object_update_new(record, json_pack("{ss si so}", "outcome",
                                                 end == WORKER_STOPPED ? "cancelled" : "failed",
                                                 "code", fault->code, "message",
                                                 json_string_nocheck(fault->message)));
    submit(job, save_end, record, after_saving_end);
}

int method_tune(struct call *call, struct fault *fault)
{
    static const struct job_kind kind = { "tune", prepare, on_event, on_end };
    const double budget = arguments_number(call->arguments, ARG_BUDGET, DEFAULT_BUDGET);
    json_auto_t *order = NULL;
    struct answer subject;
    struct query query;

    if (!(budget > 0 && budget <= MAX_BUDGET))
        return fault_set(fault, FAULT_BAD_REQUEST, "budget must be above 0 and at most %d seconds",
                         MAX_BUDGET);
    if (job_read_order(call, &query, &subject, &order, fault) < 0)
        return -1;
    if (!subject.kernel->description || !subject.kernel->description->run)
        return fault_set(fault, FAULT_UNSUPPORTED, "paramd has no way to run %s",
                         subject.kernel->name);
    json_object_set_new(order, "budget", json_real(budget));
    return job_submit(call, &kind, order, 2 * budget + OVERRUN_SECONDS, fault);
}
