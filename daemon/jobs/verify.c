/* The verify job: choose the parameters, run them in a worker, and remember the verdict. */
#include "daemon/daemon.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/verdicts.h"
#include "tables/base/document.h"

enum {
    DEFAULT_SECONDS = 120,
    MAX_SECONDS = 24 * 3600,
};

/* Takes `fields`. */
static json_t *make_result(const json_t *order, json_t *fields)
{
    json_t *result =
        json_pack("{sO sO sO sO}", "kernel", json_object_get(order, "kernel"), "device",
                  json_object_get(json_object_get(order, "device"), "name"), "precision",
                  json_object_get(order, "precision"), "params", json_object_get(order, "params"));

    json_object_update_new(result, fields);
    return result;
}

static void after_saving(UNUSED struct daemon *daemon, struct disk_task *task)
{
    struct job *job = task->context;

    if (task->status < 0)
        json_object_set_new(job->result, "not_saved", json_string_nocheck(task->fault.message));
    job_finish(job, document_text(task->input, "verdict"), NULL);
}

static bool on_event(struct job *job, const char *name, json_t *event)
{
    const bool is_reference = strcmp(name, "reference") == 0;

    if (is_reference)
        job->is_in_reference = json_is_true(json_object_get(event, "running"));
    return is_reference;
}

static json_t *describe_death(const struct job *job, enum worker_end end, const struct fault *fault)
{
    if (job->is_in_reference)
        return json_pack("{ss so}", "verdict", "unsupported", "detail",
                         json_sprintf("the reference failed: %s", fault->message));
    return json_pack("{ss ss}", "verdict", end == WORKER_CRASHED ? "crashed" : "timeout", "detail",
                     fault->message);
}

static void on_end(struct job *job, enum worker_end end, json_t *result, const struct fault *fault)
{
    const bool is_kernel_death = job->started && (end == WORKER_CRASHED || end == WORKER_TIMED_OUT);
    const char *verdict;
    struct disk_task *task;

    if (!result && !is_kernel_death) {
        job_finish(job, end == WORKER_STOPPED ? "cancelled" : "failed", fault);
        return;
    }
    job->result = make_result(job->order, json_incref(result) ?: describe_death(job, end, fault));
    json_object_update_missing(job->result, job->started);
    verdict = document_text(job->result, "verdict") ?: "unsupported";
    if (!job->started || strcmp(verdict, "unsupported") == 0) {
        job_finish(job, verdict, NULL);
        return;
    }
    task = disk_task_new(verdicts_publish, job_record(job));
    json_object_update_missing(task->input, job->result);
    task->done = after_saving;
    task->context = job;
    disk_submit(job->daemon, task);
}

static int choose_params(struct call *call, const struct query *query, const struct answer *subject,
                         struct values *params, struct fault *fault)
{
    struct answer served;
    int r;

    if (call->arguments->of[ARG_PARAMS])
        return query_read_params(call, query, subject->kernel, params, fault);
    r = resolve(&call->daemon->snapshot->catalog, query, &call->daemon->ranking, &served, fault);
    if (r == 0 && served.kernel->description)
        r = constraints_normalise(served.kernel->description, &served.params, params, fault);
    else if (r == 0)
        *params = served.params;
    else if (fault->code == FAULT_NO_MATCH)
        fault_append(fault, "; give the parameters to check, or import or tune some");
    answer_clear(&served);
    return r;
}

/* The verdict, if it is plain without running anything. Such a one is not stored: lookups apply
 * the same rules. A rule about old libraries is left to the run, which shows whether it bites. */
static const char *judge_unrun(const struct query *query, const struct answer *subject,
                               const struct values *params, struct fault *why)
{
    const struct description *description = subject->kernel->description;
    const struct conditions conditions = { subject->precision, &query->shape,
                                           subject->target.installed->limits, LIBRARY_NEWEST };

    if (description && constraints_check(description, params, &conditions, why) < 0)
        return "invalid";
    if (description && description->run)
        return NULL;
    fault_describe(why, FAULT_UNSUPPORTED, "paramd has no way to run %s", subject->kernel->name);
    return "unsupported";
}

int method_verify(struct call *call, struct fault *fault)
{
    static const struct job_kind kind = { "verify", job_launch, on_event, on_end };
    const double seconds = arguments_number(call->arguments, ARG_TIMEOUT, DEFAULT_SECONDS);
    json_auto_t *order = NULL;
    struct answer subject;
    struct values params;
    struct query query;
    const char *verdict;

    if (!(seconds > 0 && seconds <= MAX_SECONDS))
        return fault_set(fault, FAULT_BAD_REQUEST, "timeout must be above 0 and at most %d seconds",
                         MAX_SECONDS);
    if (job_read_order(call, &query, &subject, &order, fault) < 0 ||
        choose_params(call, &query, &subject, &params, fault) < 0)
        return -1;
    json_object_set_new(order, "params", values_to_json(&params));
    verdict = judge_unrun(&query, &subject, &params, fault);
    if (!verdict)
        return job_submit(call, &kind, order, seconds, fault);
    return call_reply(
        call, make_result(order, json_pack("{ss so ss ss}", "verdict", verdict, "detail",
                                           json_string_nocheck(fault->message), "runner",
                                           document_text(order, "runner") ?: "none", "backend",
                                           document_text(order, "backend") ?: "none")));
}
