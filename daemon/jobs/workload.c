#include "daemon/jobs/workload.h"

#include "daemon/jobs/search_job.h"
#include "daemon/jobs/tune_input.h"
#include "daemon/jobs/workload_input.h"
#include "daemon/jobs/workload_output.h"

struct workload_state {
    struct search_state search;
    struct workload_result result;
    struct workload_remarks remarks;
    json_t *idle_calls; /* only in an idle search: the calls that it took, as text */
};

static json_t *list_call_texts(const json_t *order)
{
    json_t *texts = json_array(), *each;
    size_t i;

    json_array_foreach(json_object_get(order, "calls"), i, each)
        json_array_append(texts, json_object_get(each, "call"));
    return texts;
}

static int make_order(struct disk_thread *disk, const struct job *job, struct fault *fault)
{
    const struct workload_order *order = job->order;
    struct workload_state *state = job->state;

    if (order->kernel)
        state->search.incumbent_origin = tune_input_served_origin(&disk->latest->catalog, job);
    if (workload_input_make(&state->search.order, disk, job, order, &state->remarks, fault) < 0)
        return -1;
    if (order->is_idle)
        state->idle_calls = list_call_texts(state->search.order);
    return 0;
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

static int take_result(struct job *job, json_t *event, struct fault *fault)
{
    struct workload_state *state = job->state;
    struct search_state *search = &state->search;

    if (workload_result_decode(&state->result, event, &job->arena, fault) < 0)
        return -1;
    state->result.unmeasured += (int64_t)state->remarks.left_out;
    search->result = workload_result_encode(&state->result);
    json_object_del(search->result, "failed_calls");
    json_object_set(search->result, "usage_warning", state->remarks.warning);
    search->outcome = state->result.improved ? "improved" : "kept";
    if (state->result.inconclusive)
        search->outcome = "inconclusive";
    return 0;
}

static void make_winners(const struct job *job, const struct catalog *catalog)
{
    struct workload_state *state = job->state;

    if (state->result.rows.count + state->result.wrong.count == 0)
        return;
    state->search.winners = workload_output_winners(job, &state->result, catalog);
    state->search.verdicts = workload_output_verdicts(job, &state->result);
}

static void complete_reply(const struct job *job, json_t *reply, const json_t *stored)
{
    const struct workload_order *order = job->order;

    if (order->kernel)
        json_object_update_new(reply, json_pack("{ss ss}", "kernel", job->kernel, "precision",
                                                precision_name(job->precision)));
    workload_output_add_entries(reply, stored);
}

static void clear_state(void *context)
{
    struct workload_state *state = context;

    search_job_clear_state(state);
    json_decref(state->idle_calls);
    json_decref(state->remarks.warning);
}

static const struct search_kind search_kind = {
    make_order, take_start, take_trial, take_result, make_winners, complete_reply,
};

const struct job_kind workload_job = {
    .name = "tune",
    .command = "tune-calls",
    .order_codec = &workload_order_codec,
    .bulky_field = "calls", /* as JSON they take twenty times the memory while the job waits */
    .state_size = sizeof(struct workload_state),
    .search = &search_kind,
    .prepare = search_job_prepare,
    .on_event = search_job_on_event,
    .on_end = search_job_on_end,
    .clear_state = clear_state,
};
