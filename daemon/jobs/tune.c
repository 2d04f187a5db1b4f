#include "daemon/jobs/tune.h"

#include <stdlib.h>

#include "daemon/jobs/search_job.h"
#include "daemon/jobs/tune_input.h"
#include "tables/description/space_labels.h"

struct tune_state {
    struct search_state search;
    struct tune_order order;
    json_t *kept; /* what the order borrows from */
    struct arena arena;
    struct tune_input input;
};

static int make_order(struct disk_thread *disk, struct disk_task *task)
{
    const struct job *job = task->context;
    struct tune_state *state = job->state;

    if (search_job_check_storage(disk, &task->fault) < 0)
        return -1;
    return tune_input_make(&state->search.order, &state->input, disk, job, &state->order,
                           &task->fault);
}

static void prepare(struct job *job)
{
    search_job_prepare(job, make_order);
}

static int take_start(struct job *job, json_t *event, struct fault *fault)
{
    struct search_state *search = job->state;

    if (tune_started_decode(&search->started, event, NULL, fault) < 0)
        return -1;
    search_job_save_start(job, tune_started_encode(&search->started));
    return 0;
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
    const struct kernel_setting *setting = &state->search.started.setting;
    struct tune_trial trial;

    if (tune_trial_decode(&trial, event, NULL, fault) < 0)
        return -1;
    if (condemns_incumbent(&state->input, &trial))
        search_job_save_verdict(
            job,
            kernel_job_label_verdict(kernel_job_verdict(job, &state->order.kernel, setting,
                                                        &trial.params, trial.verdict, trial.detail),
                                     trial.labels));
    search_job_save_trial(job, tune_trial_encode(&trial));
    return 0;
}

static bool ran_routine(const struct tune_order *order, const struct tune_result *result)
{
    const json_t *run = json_object_get(order->kernel.description.document, "run");

    return strcmp(result->started.setting.runner, "library") == 0 &&
           json_object_get(run, "library");
}

/* A winner's "speedup" is read as evidence if a library's routine ran it, and so must then be the
 * gain over the library's own choice, whatever it replaced. */
static double stored_speedup(const struct tune_order *order, const struct tune_result *result)
{
    if (!ran_routine(order, result))
        return result->speedup;
    return result->library.call ? result->library.gain : 1;
}

static json_t *make_winner(const struct job *job, const struct tune_result *result)
{
    const struct values *shape = &result->started.setting.shape, any_shape = { 0 };
    const struct tune_state *state = job->state;
    json_t *winner = search_job_winner(job, job->kernel, job->precision,
                                       result->shape_specific ? shape : &any_shape, &result->params,
                                       json_pack("{so sf sf ss sf}", "shape", values_to_json(shape),
                                                 "ms", result->after.ms, "rate", result->after.rate,
                                                 "unit", result->started.unit, "speedup",
                                                 stored_speedup(&state->order, result)));

    /* So that a merge can tell which speed-ups are comparable. */
    if (!ran_routine(&state->order, result))
        json_object_set_new(json_object_get(json_object_get(winner, "row"), "about"), "over",
                            values_to_json(&result->before.params));
    json_object_set(json_object_get(winner, "row"), "labels", result->labels);
    space_labels_hide_numbers(winner);
    return winner;
}

static const char *name_outcome(const struct tune_result *result)
{
    if (result->inconclusive)
        return "inconclusive";
    if (result->adopted)
        return "adopted";
    return result->improved ? "improved" : "kept";
}

static int take_result(struct job *job, const struct worker_outcome *outcome)
{
    struct tune_state *state = job->state;
    struct tune_result result;

    state->search.fault = outcome->fault;
    if (!outcome->result)
        return -1;
    if (search_job_check_started(job, &state->search.fault) < 0 ||
        tune_result_decode(&result, outcome->result, &state->arena, &state->search.fault) < 0)
        return worker_garbled(WORKER_EVENT_RESULT, &state->search.fault);
    state->search.result = tune_result_encode(&result);
    space_labels_hide_numbers(state->search.result);
    state->search.outcome = name_outcome(&result);
    if (!result.improved && !result.adopted)
        return 0;
    state->search.winners = json_pack("[o]", make_winner(job, &result));
    state->search.verdicts =
        json_pack("[o]", kernel_job_label_verdict(
                             kernel_job_verdict(job, &state->order.kernel, &result.started.setting,
                                                &result.params, VERDICT_PASSED, NULL),
                             result.labels));
    return 0;
}

static void after_saving_end(struct disk_task *task)
{
    struct job *job = task->context;
    const struct tune_state *state = job->state;
    json_t *reply;

    if (!state->search.result) {
        job_fail(job, &state->search.fault);
        return;
    }
    reply = kernel_job_reply(job->kernel, &state->order.kernel);
    if (state->input.incumbent_origin)
        json_object_set_new(reply, "incumbent_origin", json_string(state->input.incumbent_origin));
    json_object_update(reply, state->search.result);
    if (state->search.winners && task->status == 0)
        json_object_set(reply, "entry",
                        json_object_get(json_array_get(state->search.winners, 0), "id"));
    kernel_job_note_unsaved(reply, task);
    job_finish(job, state->search.outcome, reply);
}

static void on_end(struct job *job, const struct worker_outcome *outcome)
{
    struct tune_state *state = job->state;

    if (take_result(job, outcome) < 0)
        state->search.outcome = job_fault_outcome(&state->search.fault);
    job_submit_task(job, search_job_save_end, NULL, after_saving_end);
}

static void free_state(void *context)
{
    struct tune_state *state = context;

    json_decref(state->kept);
    search_state_clear(&state->search);
    arena_free(&state->arena);
    free(state);
}

int tune_submit(struct jobs *jobs, struct rpc *rpc, struct job_request *request,
                const struct tune_order *order, struct fault *fault)
{
    static const struct job_kind kind = { "tune", "tune",    prepare, search_job_on_event,
                                          on_end, free_state };
    struct tune_state *state = memory_new(1, sizeof(*state));

    state->search = (struct search_state){ .take_start = take_start, .take_trial = take_trial };
    state->kept = tune_order_encode(order);
    if (tune_order_decode(&state->order, state->kept, &state->arena, fault) < 0) {
        free_state(state);
        return -1;
    }
    request->kind = &kind;
    request->state = state;
    return jobs_submit(jobs, rpc, request, fault);
}
