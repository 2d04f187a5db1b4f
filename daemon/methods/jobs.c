/* The methods that start, list and cancel jobs. */
#include "daemon/daemon.h"
#include "daemon/jobs/tune.h"
#include "daemon/jobs/verify.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "tables/base/document.h"

enum {
    DEFAULT_SECONDS = 120,
    MAX_SECONDS = 24 * 3600,
    DEFAULT_BUDGET = 60,
    MAX_BUDGET = 7 * 24 * 3600,
    OVERRUN_SECONDS = 120, /* for the first build and the final race */
};

static int read_choice(const struct call *call, enum argument argument, const char *one,
                       const char *other, json_t *order, struct fault *fault)
{
    const char *text = object_text(call->arguments->of[argument]);

    if (text && strcmp(text, one) != 0 && strcmp(text, other) != 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "%s must be %s or %s, not '%.40s'",
                         argument_name(argument), one, other, text);
    return text ? json_object_set_new(order, argument_name(argument), json_string(text)) : 0;
}

/* "cuda:0" names a back end as well as a device. */
static json_t *implied_backend(const char *device)
{
    const char *colon = device && node_is_selector(device) ? strchr(device, ':') : NULL;

    return colon ? json_stringn(device, (size_t)(colon - device)) : NULL;
}

static int check_subject(const struct node *node, const struct query *query,
                         const struct answer *subject, struct fault *fault)
{
    if (!subject->target.installed && node->is_probing)
        return fault_set(fault, FAULT_PROBING, "the installed devices are still being probed");
    if (!subject->target.installed && !query->device.name)
        return fault_set(fault, FAULT_UNKNOWN_DEVICE,
                         "no device is installed; `paramctl devices` says why");
    if (!subject->target.installed)
        return fault_set(fault, FAULT_UNKNOWN_DEVICE,
                         "kernels run only on an installed device, and %.100s is not one; "
                         "`paramctl devices` lists them",
                         query->device.name);
    for (size_t i = 0; i < query->shape.count; i++)
        if (query->shape.numbers[i] == 0)
            return fault_set(fault, FAULT_BAD_REQUEST, "shape: %s is zero", query->shape.names[i]);
    return 0;
}

/* Reads what every job's request has, and checks that the kernel can run on an installed device.
 * Gives the start of the worker's order. */
static int read_order(const struct call *call, struct query *query, struct answer *subject,
                      json_t **order, struct fault *fault)
{
    const struct node *node = &call->daemon->snapshot->catalog.node;
    const struct description *description;
    json_auto_t *draft = NULL;

    if (query_read_subject(call, query, subject, fault) < 0 ||
        check_subject(node, query, subject, fault) < 0)
        return -1;
    description = subject->kernel->description;
    query->library_version = node_library_version(node, subject->kernel->name);
    draft = json_pack("{ss ss sO so* so* so*}", "kernel", subject->kernel->name, "precision",
                      precision_name(subject->precision), "device", subject->target.installed->json,
                      "description", description ? json_string(description->path) : NULL, "shape",
                      query->shape.count ? values_to_json(&query->shape) : NULL, "backend",
                      implied_backend(query->device.name));
    if (read_choice(call, ARG_RUNNER, "builtin", "library", draft, fault) < 0 ||
        read_choice(call, ARG_BACKEND, "opencl", "cuda", draft, fault) < 0)
        return -1;
    *order = json_incref(draft);
    return 0;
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
    const double seconds = arguments_number(call->arguments, ARG_TIMEOUT, DEFAULT_SECONDS);
    json_auto_t *order = NULL;
    struct answer subject;
    struct values params;
    struct query query;
    const char *verdict;

    if (!(seconds > 0 && seconds <= MAX_SECONDS))
        return fault_set(fault, FAULT_BAD_REQUEST, "timeout must be above 0 and at most %d seconds",
                         MAX_SECONDS);
    if (read_order(call, &query, &subject, &order, fault) < 0 ||
        choose_params(call, &query, &subject, &params, fault) < 0)
        return -1;
    json_object_set_new(order, "params", values_to_json(&params));
    verdict = judge_unrun(&query, &subject, &params, fault);
    if (!verdict)
        return job_submit(&call->daemon->jobs, call, &verify_job, order, seconds, fault);
    return call_reply(
        call, verify_result(order, json_pack("{ss so ss ss}", "verdict", verdict, "detail",
                                             json_string_nocheck(fault->message), "runner",
                                             document_text(order, "runner") ?: "none", "backend",
                                             document_text(order, "backend") ?: "none")));
}

int method_tune(struct call *call, struct fault *fault)
{
    const double budget = arguments_number(call->arguments, ARG_BUDGET, DEFAULT_BUDGET);
    json_auto_t *order = NULL;
    struct answer subject;
    struct query query;

    if (!(budget > 0 && budget <= MAX_BUDGET))
        return fault_set(fault, FAULT_BAD_REQUEST, "budget must be above 0 and at most %d seconds",
                         MAX_BUDGET);
    if (read_order(call, &query, &subject, &order, fault) < 0)
        return -1;
    if (!subject.kernel->description || !subject.kernel->description->run)
        return fault_set(fault, FAULT_UNSUPPORTED, "paramd has no way to run %s",
                         subject.kernel->name);
    json_object_set_new(order, "budget", json_real(budget));
    return job_submit(&call->daemon->jobs, call, &tune_job, order, 2 * budget + OVERRUN_SECONDS,
                      fault);
}

int method_jobs(struct call *call, UNUSED struct fault *fault)
{
    return call_reply(call, json_pack("{so}", "jobs", jobs_list(&call->daemon->jobs, true)));
}

int method_cancel(struct call *call, struct fault *fault)
{
    const json_int_t id = call->arguments->of[ARG_JOB]->via.i64;

    if (jobs_cancel(&call->daemon->jobs, id, fault) < 0)
        return -1;
    return call_reply(call, json_pack("{sI}", "job", id));
}

int method_watch(struct call *call, struct fault *fault)
{
    (void)call;
    return fault_set(fault, FAULT_UNSUPPORTED, "watch is not built yet");
}
