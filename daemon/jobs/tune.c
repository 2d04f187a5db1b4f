#include "daemon/jobs/tune.h"

#include <sys/utsname.h>

#include "daemon/jobs/tune_input.h"
#include "daemon/state/overrides.h"
#include "tables/base/document.h"

static void after_input(struct disk_task *task)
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
static void submit(struct job *job, disk_work *work, json_t *input,
                   void (*done)(struct disk_task *))
{
    struct disk_task *task = disk_task_new(work, input);

    task->done = done;
    task->context = job;
    disk_submit(job->jobs->disk, task);
}

static void prepare(struct job *job)
{
    submit(job, tune_input_add, json_copy(job->order), after_input);
}

static int save_start(struct disk_thread *disk, struct disk_task *task)
{
    const json_t *record = task->input;
    const struct run_start start = {
        .job = document_integer(record, "job"),
        .subject = { document_text(record, "device"), document_text(record, "kernel"),
                     document_text(record, "precision") },
        .driver = document_text(record, "driver"),
        .started = json_object_get(record, "started"),
    };

    return runs_begin(&disk->state.store, &start, &task->fault);
}

static int save_trial(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *trials = json_pack("[O]", json_object_get(task->input, "trial"));

    return runs_add_trials(&disk->state.store, document_integer(task->input, "job"), trials,
                           &task->fault);
}

static int save_verdict(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *verdicts = json_pack("[O]", task->input);

    return state_save_verdicts(&disk->state, verdicts, &task->fault);
}

/* A client hears of a trial only once it is on the disk. */
static void after_saving_trial(struct disk_task *task)
{
    struct job *job = task->context;
    json_auto_t *trial = json_copy(json_object_get(task->input, "trial"));

    if (task->status < 0)
        json_object_set_new(trial, "not_saved", json_string_nocheck(task->fault.message));
    json_object_set_new(job->summary, "trials",
                        json_integer(document_integer(job->summary, "trials") + 1));
    job_notify(job, "trial", trial);
}

/* If what is being served fails in a search, it is withheld as after `verify`. A trial's deadline
 * is short and depends on its rivals, so running out of time there proves nothing. */
static void judge_incumbent(struct job *job, json_t *trial)
{
    const char *verdict = document_text(trial, "verdict") ?: "passed";
    json_t *record;

    if (!json_equal(json_object_get(trial, "params"), json_object_get(job->order, "incumbent")) ||
        strcmp(verdict, "passed") == 0 || strcmp(verdict, "timeout") == 0 ||
        strcmp(verdict, "unsupported") == 0)
        return;
    record = job_record(job);
    json_object_update_missing(record, trial);
    submit(job, save_verdict, record, NULL);
}

static bool on_event(struct job *job, const char *name, json_t *event)
{
    const bool is_trial = job->started && strcmp(name, "trial") == 0;

    if (is_trial) {
        judge_incumbent(job, event);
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
    row = overrides_row(&identity, ORIGIN_TUNED, precision, &shape);
    json_object_set(row, "params", json_object_get(job->result, "params"));
    json_object_set_new(row, "about", describe_winner(record, job->result));
    return overrides_entry("tune", ORIGIN_TUNED, document_text(job->order, "kernel"), row,
                           job->call->user->uid);
}

static int save_end(struct disk_thread *disk, struct disk_task *task)
{
    json_t *record = task->input, *winner = json_object_get(record, "winner");
    json_auto_t *winners = winner ? json_pack("[O]", winner) : NULL;
    json_auto_t *verdicts = winner ? json_pack("[O]", record) : NULL;
    const struct run_end end = {
        .job = document_integer(record, "job"),
        .outcome = document_text(record, "outcome"),
        .result = json_object_get(record, "result"),
        .verdicts = verdicts,
        .winners = winners,
    };

    return state_end_run(&disk->state, &end, &task->fault);
}

static void after_saving_end(struct disk_task *task)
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

const struct job_kind tune_job = { "tune", prepare, on_event, on_end };
