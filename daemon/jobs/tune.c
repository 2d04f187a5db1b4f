#include "daemon/jobs/tune.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "daemon/jobs/tune_input.h"
#include "daemon/state/overrides.h"

struct tune_state {
    struct tune_order order;
    json_t *kept; /* what the order borrows from */
    struct arena arena;

    struct tune_input input;
    struct tune_started started; /* zeroed until the worker has started */

    /* How it ended: with a result, or else with the fault. */
    const char *outcome;
    json_t *result, *verdicts, *winners;
    struct fault fault;
};

static int make_input(struct disk_thread *disk, struct disk_task *task)
{
    const struct job *job = task->context;
    struct tune_state *state = job->state;

    return tune_input_make(&state->input, disk, job, &state->order, &task->fault);
}

static void after_input(struct disk_task *task)
{
    struct job *job = task->context;
    const struct tune_state *state = job->state;

    if (task->status < 0)
        job_fail(job, &task->fault);
    else
        job_launch(job, state->input.order);
}

static void prepare(struct job *job)
{
    job_submit_task(job, make_input, NULL, after_input);
}

static int save_start(struct disk_thread *disk, struct disk_task *task)
{
    const struct job *job = task->context;
    const struct tune_state *state = job->state;
    const struct run_start start = {
        .job = job->id,
        .subject = { job->device.facts.name, job->kernel, precision_name(job->precision) },
        .driver = worker_device_driver(&job->device, state->started.setting.backend) ?: "",
        .started = task->input,
    };

    return runs_begin(&disk->state.store, &start, &task->fault);
}

static int take_start(struct job *job, json_t *event, struct fault *fault)
{
    struct tune_state *state = job->state;

    if (tune_started_decode(&state->started, event, NULL, fault) < 0)
        return -1;
    job_submit_task(job, save_start, tune_started_encode(&state->started), NULL);
    return 0;
}

static int save_trial(struct disk_thread *disk, struct disk_task *task)
{
    const struct job *job = task->context;
    json_auto_t *trials = json_pack("[O]", task->input);

    return runs_add_trials(&disk->state.store, job->id, trials, &task->fault);
}

/* A client hears of a trial only once it is on the disk. */
static void after_saving_trial(struct disk_task *task)
{
    struct job *job = task->context;

    kernel_job_note_unsaved(task->input, task);
    job->trials++;
    job_notify(job, WORKER_EVENT_TRIAL, task->input);
}

/* If what is being served fails in a search, it is withheld as after `verify`. A trial's deadline
 * is short and depends on its rivals, so running out of time there proves nothing. */
static bool condemns_incumbent(const struct tune_input *input, const struct tune_trial *trial)
{
    if (!input->incumbent_origin || values_key(&trial->params) != input->incumbent_key)
        return false;
    return trial->verdict == VERDICT_WRONG || trial->verdict == VERDICT_INVALID ||
           trial->verdict == VERDICT_BUILD_FAILED || trial->verdict == VERDICT_CRASHED;
}

static int take_trial(struct job *job, json_t *event, struct fault *fault)
{
    const struct tune_state *state = job->state;
    const struct kernel_setting *setting = &state->started.setting;
    struct tune_trial trial;

    if (!setting->runner)
        return fault_set(fault, FAULT_SYSTEM, "the search has not started");
    if (tune_trial_decode(&trial, event, NULL, fault) < 0)
        return -1;
    if (condemns_incumbent(&state->input, &trial))
        job_submit_task(job, kernel_job_save_verdict,
                        kernel_job_verdict(job, &state->order.kernel, setting, &trial.params,
                                           trial.verdict, trial.detail),
                        NULL);
    job_submit_task(job, save_trial, tune_trial_encode(&trial), after_saving_trial);
    return 0;
}

static int on_event(struct job *job, const char *name, json_t *event, struct fault *fault)
{
    if (strcmp(name, WORKER_EVENT_STARTED) == 0)
        return take_start(job, event, fault);
    if (strcmp(name, WORKER_EVENT_TRIAL) == 0)
        return take_trial(job, event, fault);
    return 0;
}

/* A winner's "speedup" is read as evidence if the library ran it, and so must then be the gain over
 * the library's own choice, whatever it replaced. */
static double stored_speedup(const struct tune_result *result)
{
    if (strcmp(result->started.setting.runner, "library") != 0)
        return result->speedup;
    return result->library.call ? result->library.gain : 1;
}

static json_t *describe_winner(const struct job *job, const struct tune_result *result)
{
    const struct kernel_setting *setting = &result->started.setting;
    struct utsname host;

    uname(&host);
    return json_pack("{ss so so* sI ss ss ss ss so sf sf ss sf}", "origin", "tuned", "source",
                     json_sprintf("job %" PRId64, job->id), "node", json_string(host.nodename),
                     "time", (json_int_t)time(NULL), "driver",
                     worker_device_driver(&job->device, setting->backend) ?: "", "runner",
                     setting->runner, "backend", setting->backend, "version", setting->version,
                     "shape", values_to_json(&setting->shape), "ms", result->after.ms, "rate",
                     result->after.rate, "unit", result->started.unit, "speedup",
                     stored_speedup(result));
}

static json_t *make_winner(const struct job *job, const struct tune_result *result)
{
    const struct device_facts *facts = &job->device.facts;
    struct identity identity = { facts->name, facts->vendor, facts->arch, .type = facts->type };
    const struct values any_shape = { 0 };
    json_t *row;

    identity_derive(&identity);
    row = overrides_row(&identity, ORIGIN_TUNED, job->precision,
                        result->shape_specific ? &result->started.setting.shape : &any_shape);
    json_object_set_new(row, "params", values_to_json(&result->params));
    json_object_set_new(row, "about", describe_winner(job, result));
    return overrides_entry("tune", ORIGIN_TUNED, job->kernel, row, job->owner);
}

static int take_result(struct job *job, const struct worker_outcome *outcome)
{
    struct tune_state *state = job->state;
    struct tune_result result;

    state->fault = outcome->fault;
    if (!outcome->result)
        return -1;
    if (tune_result_decode(&result, outcome->result, NULL, &state->fault) < 0)
        return worker_garbled(WORKER_EVENT_RESULT, &state->fault);
    state->result = tune_result_encode(&result);
    state->outcome = result.improved ? "improved" : "kept";
    if (!result.improved)
        return 0;
    state->winners = json_pack("[o]", make_winner(job, &result));
    state->verdicts =
        json_pack("[o]", kernel_job_verdict(job, &state->order.kernel, &result.started.setting,
                                            &result.params, VERDICT_PASSED, NULL));
    return 0;
}

static int save_end(struct disk_thread *disk, struct disk_task *task)
{
    const struct job *job = task->context;
    const struct tune_state *state = job->state;
    const struct run_end end = {
        .job = job->id,
        .outcome = state->outcome,
        .result = state->result,
        .verdicts = state->verdicts,
        .winners = state->winners,
    };

    return state_end_run(&disk->state, &end, &task->fault);
}

static void after_saving_end(struct disk_task *task)
{
    struct job *job = task->context;
    const struct tune_state *state = job->state;
    json_t *reply;

    if (!state->result) {
        job_fail(job, &state->fault);
        return;
    }
    reply = kernel_job_reply(job->kernel, &state->order.kernel);
    if (state->input.incumbent_origin)
        json_object_set_new(reply, "incumbent_origin", json_string(state->input.incumbent_origin));
    json_object_update(reply, state->result);
    if (state->winners && task->status == 0)
        json_object_set(reply, "entry", json_object_get(json_array_get(state->winners, 0), "id"));
    kernel_job_note_unsaved(reply, task);
    job_finish(job, state->outcome, reply);
}

static void on_end(struct job *job, const struct worker_outcome *outcome)
{
    struct tune_state *state = job->state;

    if (take_result(job, outcome) < 0)
        state->outcome = job_fault_outcome(&state->fault);
    job_submit_task(job, save_end, NULL, after_saving_end);
}

static void free_state(void *context)
{
    struct tune_state *state = context;

    json_decref(state->kept);
    json_decref(state->result);
    json_decref(state->verdicts);
    json_decref(state->winners);
    arena_free(&state->arena);
    free(state);
}

int tune_submit(struct jobs *jobs, struct call *call, struct job_request *request,
                const struct tune_order *order, struct fault *fault)
{
    static const struct job_kind kind = { "tune", prepare, on_event, on_end, free_state };
    struct tune_state *state = memory_new(1, sizeof(*state));

    state->kept = tune_order_encode(order);
    if (tune_order_decode(&state->order, state->kept, &state->arena, fault) < 0) {
        free_state(state);
        return -1;
    }
    request->kind = &kind;
    request->state = state;
    return jobs_submit(jobs, call, request, fault);
}
