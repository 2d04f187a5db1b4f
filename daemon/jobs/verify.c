#include "daemon/jobs/verify.h"

#include "proto/blame.h"
#include "tables/base/document.h"
#include "tables/description/space_labels.h"

struct verify_state {
    struct kernel_setting setting; /* zeroed until the worker has started */
    struct blame blame;
    json_t *reply; /* from the first run */

    /* Of the worker that is running. */
    struct worker_reference reference;
    char phase[WORKER_PHASE_BYTES];
    uint64_t phase_began_ms;
};

static json_t *make_reply(const char *kernel, const struct verify_order *order,
                          const struct verify_result *result)
{
    json_t *reply = kernel_job_reply(kernel, &order->kernel);

    json_object_set_new(reply, "params",
                        values_to_json(result->own_row.count ? &result->own_row : &order->params));
    json_object_set(reply, "labels", order->labels);
    space_labels_hide_numbers(reply);
    json_object_update_new(reply, verify_result_encode(result));
    return reply;
}

json_t *verify_reply_unrun(const char *kernel, const struct verify_order *order,
                           enum verdict verdict, const char *detail)
{
    json_t *reply =
        make_reply(kernel, order, &(struct verify_result){ .verdict = verdict, .detail = detail });

    json_object_set_new(reply, "runner", json_string(order->kernel.runner ?: "none"));
    json_object_set_new(reply, "backend", json_string(order->kernel.backend ?: "none"));
    return reply;
}

static void prepare(struct job *job)
{
    struct verify_state *state = job->state;
    struct verify_order *order = job->order;

    order->shares_device = job->is_concurrent;
    state->blame.timeout = job->seconds;
    job_launch(job, verify_order_encode(order));
}

static int on_event(struct job *job, const char *name, json_t *event, struct fault *fault)
{
    struct verify_state *state = job->state;
    struct worker_message progress;

    if (strcmp(name, WORKER_EVENT_STARTED) == 0)
        return kernel_setting_decode(&state->setting, event, NULL, fault);
    if (strcmp(name, WORKER_EVENT_REFERENCE) == 0)
        return worker_reference_decode(&state->reference, event, NULL, fault);
    if (strcmp(name, WORKER_EVENT_PROGRESS) == 0 &&
        worker_message_decode(&progress, event, NULL, fault) == 0) {
        snprintf(state->phase, sizeof(state->phase), "%s", progress.message);
        state->phase_began_ms = uv_now(job->launcher->loop);
    }
    return 0;
}

/* Fails if the worker's end says nothing about the parameters. The result may borrow from `why`. */
static int read_outcome(struct job *job, const struct worker_outcome *outcome,
                        struct verify_result *result, struct fault *why)
{
    const struct verify_state *state = job->state;

    if (outcome->result) {
        if (verify_result_decode(result, outcome->result, &job->arena, why) < 0)
            return worker_garbled(WORKER_EVENT_RESULT, why);
        return 0;
    }
    *why = outcome->fault;
    /* A control sends no "started". */
    if ((!job->has_started && !state->blame.control) || outcome->verdict == VERDICT_ERROR)
        return -1;
    if (outcome->verdict == VERDICT_TIMEOUT && job->is_concurrent) {
        why->code = FAULT_BUSY;
        return fault_wrap(why, "beside other checks");
    }
    *result = (struct verify_result){ state->setting, outcome->verdict, .detail = why->message };
    if (state->reference.running && outcome->verdict == VERDICT_TIMEOUT)
        return fault_wrap(why, "no verdict, since the reference ran out of time");
    if (state->reference.running) {
        result->verdict = VERDICT_UNSUPPORTED;
        fault_add_context(why, "the reference failed");
    } else if (state->phase[0]) {
        fault_append(why, " (while %s)", state->phase);
    }
    return 0;
}

static void finish(struct job *job)
{
    const struct verify_state *state = job->state;

    job_finish(job, verdict_names[state->blame.first.verdict], json_incref(state->reply));
}

static void after_saving(struct disk_task *task)
{
    struct job *job = task->context;
    struct verify_state *state = job->state;

    kernel_job_note_unsaved(state->reply, task);
    finish(job);
}

static void conclude(struct job *job)
{
    const struct verify_state *state = job->state;
    const struct verify_order *order = job->order;
    const struct tune_trial run = { order->params, order->labels, state->blame.first.verdict,
                                    .detail = document_text(state->reply, "detail") };
    json_t *verdict;

    if (!state->setting.runner || run.verdict == VERDICT_UNSUPPORTED || order->params.count == 0) {
        finish(job);
        return;
    }
    verdict = kernel_job_verdict(job, &order->kernel, &state->setting, &run);
    /* This replaces the stored failure, so the call must be kept for the next check. */
    if (run.verdict != VERDICT_PASSED && order->failed_call.call.kind.routine)
        json_object_set_new(verdict, "failed_call", failed_call_encode(&order->failed_call));
    job_submit_task(job, kernel_job_save_verdict, verdict, after_saving);
}

/* A control gets more time, since it cannot use the compiler's cache. */
static void run_again(struct job *job)
{
    struct verify_state *state = job->state;
    const struct blame *blame = &state->blame;
    struct verify_order order = *(struct verify_order *)job->order;

    order.control = blame->control;
    order.failed_phase = blame->first.phase;
    state->reference.running = false;
    state->phase[0] = '\0';
    state->phase_began_ms = uv_now(job->launcher->loop);
    job_launch_again(job, verify_order_encode(&order), job->seconds * (order.control ? 2 : 1));
}

/* A source that never builds gets no verdict, but its author needs the compiler's log. */
static void give_up(struct job *job, struct fault *why)
{
    const struct verify_state *state = job->state;
    const char *log = document_text(state->reply, "log") ?: "";
    const char *complaint = blame_first_complaint(log);

    if (*complaint)
        fault_append(why, ": %.*s", (int)strcspn(complaint, "\n"), complaint);
    for (size_t length; *log; log += length + (log[length] != '\0')) {
        json_auto_t *note = NULL;

        length = strcspn(log, "\n");
        note = json_pack("{ss%}", "message", log, length);
        job_notify(job, WORKER_EVENT_NOTE, note);
    }
    job_fail(job, why);
}

static void on_end(struct job *job, const struct worker_outcome *outcome)
{
    struct verify_state *state = job->state;
    struct finding finding = {
        .phase_seconds = (double)(uv_now(job->launcher->loop) - state->phase_began_ms) / 1000,
    };
    struct verify_result result;
    struct fault why;

    memcpy(finding.phase, state->phase, sizeof(finding.phase));
    if (read_outcome(job, outcome, &result, &why) < 0) {
        finding.why = why;
    } else {
        finding.verdict = result.verdict;
        fault_describe(&finding.why, FAULT_INVALID, "%s", result.detail ?: "");
        if (!state->reply)
            state->reply = make_reply(job->kernel, job->order, &result);
    }
    switch (blame_advance(&state->blame, &finding, &why)) {
    case BLAME_NO_VERDICT:
        give_up(job, &why);
        break;
    case BLAME_SETTLED:
        conclude(job);
        break;
    case BLAME_RUN:
        run_again(job);
    }
}

static void clear_state(void *state)
{
    json_decref(((struct verify_state *)state)->reply);
}

const struct job_kind verify_job = {
    .name = "verify",
    .command = "verify",
    .order_codec = &verify_order_codec,
    .state_size = sizeof(struct verify_state),
    .prepare = prepare,
    .on_event = on_event,
    .on_end = on_end,
    .clear_state = clear_state,
};
