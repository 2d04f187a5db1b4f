#include "daemon/jobs/workload.h"

#include <stdlib.h>

#include "daemon/jobs/search_job.h"
#include "daemon/jobs/tune_input.h"
#include "daemon/jobs/workload_input.h"
#include "daemon/jobs/workload_output.h"

struct workload_state {
    struct search_state search;
    struct workload_order order;
    struct workload_result result;
    json_t *kept_order, *kept_result; /* what those two borrow from */
    struct arena arena;
    struct workload_remarks remarks;
    const char *incumbent_origin; /* only in a search for one kernel */
    json_t *idle_calls;           /* only in an idle search: the calls that it took, as text */
};

static json_t *list_call_texts(const json_t *order)
{
    json_t *texts = json_array(), *each;
    size_t i;

    json_array_foreach(json_object_get(order, "calls"), i, each)
        json_array_append(texts, json_object_get(each, "call"));
    return texts;
}

static int make_order(struct disk_thread *disk, struct disk_task *task)
{
    const struct job *job = task->context;
    struct workload_state *state = job->state;

    if (search_job_check_storage(disk, &task->fault) < 0)
        return -1;
    if (state->order.kernel)
        state->incumbent_origin = tune_input_served_origin(&disk->latest->catalog, job);
    if (workload_input_make(&state->search.order, disk, job, &state->order, &state->remarks,
                            &task->fault) < 0)
        return -1;
    if (state->order.is_idle)
        state->idle_calls = list_call_texts(state->search.order);
    return 0;
}

static void prepare(struct job *job)
{
    search_job_prepare(job, make_order);
}

static int take_start(struct job *job, json_t *event, struct fault *fault)
{
    struct workload_state *state = job->state;
    struct workload_started started;
    json_t *stored;

    if (workload_started_decode(&started, event, NULL, fault) < 0)
        return -1;
    state->search.started = started.search;
    stored = workload_started_encode(&started);
    json_object_set(stored, "idle_calls", state->idle_calls);
    search_job_save_start(job, stored);
    return 0;
}

static int take_trial(struct job *job, json_t *event, struct fault *fault)
{
    struct workload_trial trial;
    struct arena arena = { 0 };
    const int r = workload_trial_decode(&trial, event, &arena, fault);

    if (r == 0)
        search_job_save_trial(job, workload_trial_encode(&trial));
    arena_free(&arena);
    return r;
}

static int take_result(struct job *job, const struct worker_outcome *outcome)
{
    struct workload_state *state = job->state;
    struct search_state *search = &state->search;

    search->fault = outcome->fault;
    if (!outcome->result)
        return -1;
    state->kept_result = json_incref(outcome->result);
    if (search_job_check_started(job, &search->fault) < 0 ||
        workload_result_decode(&state->result, outcome->result, &state->arena, &search->fault) < 0)
        return worker_garbled(WORKER_EVENT_RESULT, &search->fault);
    state->result.unmeasured += (int64_t)state->remarks.left_out;
    search->result = workload_result_encode(&state->result);
    if (state->order.kernel)
        json_object_update_new(search->result,
                               json_pack("{ss ss}", "kernel", job->kernel, "precision",
                                         precision_name(job->precision)));
    json_object_set(search->result, "usage_warning", state->remarks.warning);
    search->outcome = state->result.improved ? "improved" : "kept";
    if (state->result.inconclusive)
        search->outcome = "inconclusive";
    return 0;
}

/* The winners are made here, as they take over evidence from the snapshot. */
static int save_end(struct disk_thread *disk, struct disk_task *task)
{
    const struct job *job = task->context;
    struct workload_state *state = job->state;

    if (state->search.result && state->result.rows.count + state->result.wrong.count > 0) {
        state->search.winners =
            workload_output_winners(job, &state->result, &disk->latest->catalog);
        state->search.verdicts = workload_output_verdicts(job, &state->result);
    }
    return search_job_save_end(disk, task);
}

static void after_saving_end(struct disk_task *task)
{
    struct job *job = task->context;
    const struct workload_state *state = job->state;
    const struct search_state *search = &state->search;
    json_t *reply;

    if (!search->result) {
        job_fail(job, &search->fault);
        return;
    }
    reply = json_pack("{ss ss*}", "device", job->device.facts.name, "incumbent_origin",
                      state->incumbent_origin);
    json_object_update(reply, search->result);
    if (task->status == 0)
        workload_output_add_entries(reply, search->winners);
    kernel_job_note_unsaved(reply, task);
    job_finish(job, search->outcome, reply);
}

static void on_end(struct job *job, const struct worker_outcome *outcome)
{
    struct search_state *search = job->state;

    if (take_result(job, outcome) < 0)
        search->outcome = job_fault_outcome(&search->fault);
    job_submit_task(job, save_end, NULL, after_saving_end);
}

static void free_state(void *context)
{
    struct workload_state *state = context;

    search_state_clear(&state->search);
    json_decref(state->kept_order);
    json_decref(state->kept_result);
    json_decref(state->idle_calls);
    json_decref(state->remarks.warning);
    arena_free(&state->arena);
    free(state);
}

int workload_submit(struct jobs *jobs, struct rpc *rpc, struct job_request *request,
                    const struct workload_order *order, struct fault *fault)
{
    static const struct job_kind kind = { "tune", "tune-calls", prepare, search_job_on_event,
                                          on_end, free_state };
    struct workload_state *state = memory_new(1, sizeof(*state));
    struct workload_order without_calls = *order;

    state->search = (struct search_state){ .take_start = take_start, .take_trial = take_trial };
    /* As JSON, the calls would take twenty times the memory while the job waits. */
    without_calls.calls.count = 0;
    state->kept_order = workload_order_encode(&without_calls);
    if (workload_order_decode(&state->order, state->kept_order, &state->arena, fault) < 0) {
        free_state(state);
        return -1;
    }
    state->order.calls.count = order->calls.count;
    state->order.calls.items = arena_copy(&state->arena, order->calls.items, order->calls.count,
                                          sizeof(*order->calls.items));
    request->kind = &kind;
    request->state = state;
    return jobs_submit(jobs, rpc, request, fault);
}
