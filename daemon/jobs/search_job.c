#include "daemon/jobs/search_job.h"

#include <inttypes.h>

#include "daemon/state/overrides.h"
#include "tables/base/host.h"
#include "tables/description/space_labels.h"

void search_job_clear_state(void *context)
{
    struct search_state *state = context;

    json_decref(state->kept_result);
    json_decref(state->stored_start);
    json_decref(state->result);
    json_decref(state->verdicts);
    json_decref(state->winners);
}

/* A search that could not be stored would be wasted, so that is found out first. */
static int make_order(struct disk_thread *disk, struct disk_task *task)
{
    const struct job *job = task->context;

    if (state_check_writable(&disk->state, &task->fault) < 0)
        return fault_wrap(&task->fault, "a search could not be saved");
    return job->kind->search->make_order(disk, job, &task->fault);
}

static void launch(struct disk_task *task)
{
    struct job *job = task->context;
    const struct search_state *state = job->state;

    if (task->status < 0)
        job_fail(job, &task->fault);
    else
        job_launch(job, state->order);
}

void search_job_prepare(struct job *job)
{
    job_submit_task(job, make_order, NULL, launch);
}

static int check_started(const struct search_state *state, struct fault *fault)
{
    if (!state->started.setting.runner)
        return fault_set(fault, FAULT_SYSTEM, "the search has not started");
    return 0;
}

int search_job_on_event(struct job *job, const char *name, json_t *event, struct fault *fault)
{
    const struct search_state *state = job->state;

    if (strcmp(name, WORKER_EVENT_STARTED) == 0)
        return job->kind->search->take_start(job, event, fault);
    if (strcmp(name, WORKER_EVENT_TRIAL) == 0)
        return check_started(state, fault) ?: job->kind->search->take_trial(job, event, fault);
    return 0;
}

static const char *driver_of(const struct job *job)
{
    const struct search_state *state = job->state;

    return worker_device_driver(&job->device, state->started.setting.backend) ?: "";
}

struct run_subject search_job_subject(const struct job *job)
{
    return (struct run_subject){ job->device.facts.name, job->kernel,
                                 precision_name(job->precision) ?: "mixed" };
}

static int save_trials(struct disk_thread *disk, struct disk_task *task)
{
    const struct job *job = task->context;
    const struct search_state *state = job->state;
    const struct run_start start = {
        .job = job->id,
        .time = job->began,
        .subject = search_job_subject(job),
        .driver = driver_of(job),
        .started = state->stored_start,
    };

    return runs_add(&disk->state.store, &start, task->input, &task->fault);
}

/* A client hears of a trial only once it is on the disk. */
static void after_saving_trials(struct disk_task *task)
{
    struct job *job = task->context;
    struct search_state *state = job->state;
    json_t *trial;
    size_t i;

    if (state->batch == task)
        state->batch = NULL;
    json_array_foreach(task->input, i, trial) {
        kernel_job_note_unsaved(trial, task);
        space_labels_hide_numbers(trial);
        job->trials++;
        job_notify(job, WORKER_EVENT_TRIAL, trial);
    }
}

void search_job_save_start(struct job *job, json_t *started)
{
    struct search_state *state = job->state;

    state->stored_start = started;
    job_submit_task(job, save_trials, NULL, NULL);
}

/* Trials that come faster than the disk takes them share a transaction, so no backlog builds up. */
void search_job_save_trial(struct job *job, json_t *trial)
{
    struct search_state *state = job->state;

    if (state->batch && state->batch != job->disk->running)
        json_array_append_new(state->batch->input, trial);
    else
        state->batch =
            job_submit_task(job, save_trials, json_pack("[o]", trial), after_saving_trials);
}

void search_job_save_verdict(struct job *job, json_t *verdict)
{
    struct search_state *state = job->state;

    state->batch = NULL;
    job_submit_task(job, kernel_job_save_verdict, verdict, NULL);
}

static json_t *describe_origin(const struct job *job)
{
    const struct kernel_setting *setting =
        &((const struct search_state *)job->state)->started.setting;
    char node[HOST_NAME_BYTES];

    return json_pack("{ss so so* sI ss ss ss ss}", "origin", "tuned", "source",
                     json_sprintf("job %" PRId64, job->id), "node", json_string(host_name(node)),
                     "time", (json_int_t)time(NULL), "driver", driver_of(job), "runner",
                     setting->runner, "backend", setting->backend, "version", setting->version);
}

json_t *search_job_winner(const struct job *job, const char *kernel, enum precision precision,
                          const struct values *shape, const struct values *params, json_t *measured)
{
    const struct device_facts *facts = &job->device.facts;
    struct identity identity = { facts->name, facts->vendor, facts->arch, .type = facts->type };
    json_t *about = describe_origin(job), *row;

    identity_derive(&identity);
    json_object_update_new(about, measured);
    row = overrides_row(&identity, ORIGIN_TUNED, precision, shape);
    json_object_set_new(row, "params", values_to_json(params));
    json_object_set_new(row, "about", about);
    return overrides_entry("tune", ORIGIN_TUNED, kernel, row, job->owner);
}

static int save_end(struct disk_thread *disk, struct disk_task *task)
{
    const struct job *job = task->context;
    const struct search_state *state = job->state;
    struct run_end end = { .job = job->id, .outcome = state->outcome, .result = state->result };

    if (state->result)
        job->kind->search->make_winners(job, &disk->latest->catalog);
    end.verdicts = state->verdicts;
    end.winners = state->winners;
    return state_end_run(&disk->state, &end, &task->fault);
}

static void after_saving_end(struct disk_task *task)
{
    struct job *job = task->context;
    const struct search_state *state = job->state;
    json_t *reply;

    if (!state->result) {
        job_fail(job, &state->fault);
        return;
    }
    reply = json_pack("{ss ss*}", "device", job->device.facts.name, "incumbent_origin",
                      state->incumbent_origin);
    json_object_update(reply, state->result);
    job->kind->search->complete_reply(job, reply, task->status == 0 ? state->winners : NULL);
    kernel_job_note_unsaved(reply, task);
    job_finish(job, state->outcome, reply);
}

void search_job_on_end(struct job *job, const struct worker_outcome *outcome)
{
    struct search_state *state = job->state;

    state->fault = outcome->fault;
    state->kept_result = json_incref(outcome->result);
    if (outcome->result &&
        (check_started(state, &state->fault) < 0 ||
         job->kind->search->take_result(job, outcome->result, &state->fault) < 0))
        worker_garbled(WORKER_EVENT_RESULT, &state->fault);
    if (!state->result)
        state->outcome = job_fault_outcome(&state->fault);
    job_submit_task(job, save_end, NULL, after_saving_end);
}
