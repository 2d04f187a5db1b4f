/* The methods that start, list, watch and cancel jobs. */
#include "daemon/daemon.h"
#include "daemon/jobs/tune.h"
#include "daemon/jobs/verify.h"
#include "daemon/jobs/workload.h"
#include "daemon/methods/job_request.h"
#include "daemon/methods/query.h"
#include "daemon/methods/withheld.h"
#include "daemon/rpc/methods.h"
#include "tables/calls/spread.h"
#include "tables/description/footprint.h"
#include "tables/description/space_labels.h"
#include "tables/device/selector.h"
#include "tables/resolve/evidence_index.h"

enum {
    DEFAULT_SECONDS = 120,
    MAX_SECONDS = 24 * 3600,
    MAX_SCOPE_ROUTINES = 64,
};

/* Leaves `*choice` as it is if the argument is absent. */
static int read_choice(const struct rpc *rpc, enum argument argument, const char *one,
                       const char *other, const char **choice, struct fault *fault)
{
    const char *text = object_text(rpc->arguments->of[argument]);

    if (!text)
        return 0;
    if (strcmp(text, one) != 0 && strcmp(text, other) != 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "%s must be %s or %s, not '%.40s'",
                         argument_name(argument), one, other, text);
    *choice = text;
    return 0;
}

/* "cuda:0" names a back end as well as a device. */
static const char *implied_backend(const char *device)
{
    if (!device || !selector_is_valid(device))
        return NULL;
    for (size_t i = 0; i < BACKEND_COUNT; i++)
        if (strncmp(device, backend_names[i], strlen(backend_names[i])) == 0)
            return backend_names[i];
    return NULL;
}

static int check_shape(const struct query *query, struct fault *fault)
{
    for (size_t i = 0; i < query->shape.count; i++)
        if (query->shape.numbers[i] == 0)
            return fault_set(fault, FAULT_BAD_REQUEST, "shape: %s is zero", query->shape.names[i]);
    return 0;
}

static void complete_shape(const struct description *description, struct kernel_order *order)
{
    const struct device_facts *device = &order->device.facts;

    run_spec_shape(description, device->type == DEVICE_CPU, &order->shape, &order->whole_shape);
    if (order->shape.count == 0)
        footprint_shrink(description, order->precision, &order->whole_shape, device->memory_bytes);
}

/* Reads what verify's and tune's requests share, and checks that the device is installed. The
 * order borrows from the request and the snapshot. */
static int read_order(const struct rpc *rpc, struct query *query, struct answer *subject,
                      struct kernel_order *order, struct fault *fault)
{
    const struct node *node = &rpc->daemon->snapshot->catalog.node;
    const struct description *description;

    if (query_read_subject(rpc, query, subject, fault) < 0 ||
        job_request_find_device(node, query, &subject->target, &order->device, fault) < 0 ||
        check_shape(query, fault) < 0)
        return -1;
    query->library_version = node_library_version(node, subject->kernel->name);
    query->is_for_job = true;
    description = subject->kernel->description;
    if (description)
        order->description = loaded_description_of(description);
    order->precision = subject->precision;
    order->shape = query->shape;
    if (description && description->run)
        complete_shape(description, order);
    order->backend = implied_backend(query->device.name);
    if (read_choice(rpc, ARG_RUNNER, "builtin", "library", &order->runner, fault) < 0)
        return -1;
    return read_choice(rpc, ARG_BACKEND, "opencl", "cuda", &order->backend, fault);
}

static struct job_request request_for(const struct answer *subject, double seconds)
{
    return (struct job_request){
        .device = subject->target.installed,
        .kernel = subject->kernel->name,
        .precision = subject->precision,
        .seconds = seconds,
    };
}

static bool has_library(const struct description *description)
{
    return description && description->run && description->run->routine;
}

static int choose_params(struct rpc *rpc, const struct query *query, const struct answer *subject,
                         struct values *params, struct fault *fault)
{
    const struct description *description = subject->kernel->description;
    struct answer chosen = { 0 };
    int r;

    if (rpc->arguments->of[ARG_PARAMS])
        r = query_read_params(rpc, query, subject->kernel, &chosen.params, fault);
    else
        r = resolve(&rpc->daemon->snapshot->catalog, query, &rpc->daemon->ranking, &chosen, fault);
    if (r < 0 && chosen.skipped &&
        withheld_find_best(&rpc->daemon->snapshot->catalog, query, subject, &chosen.params))
        r = 0;
    if (r == 0 && description)
        r = constraints_normalise(description, &chosen.params, params, fault);
    else if (r == 0)
        *params = chosen.params;
    else if (fault->code == FAULT_NO_MATCH && !chosen.skipped && has_library(description))
        r = 0; /* with no parameters, the worker checks the library's own row */
    else if (fault->code == FAULT_NO_MATCH)
        fault_append(fault, "; give the parameters to check, or import or tune some");
    answer_clear(&chosen);
    return r;
}

/* VERDICT_PASSED if only a run can tell. Other verdicts are not stored, since lookups apply the
 * same rules. A rule about old libraries is left to the run, which shows whether it matters. */
static enum verdict judge_unrun(const struct query *query, const struct answer *subject,
                                const struct values *params, struct fault *why)
{
    const struct description *description = subject->kernel->description;
    const struct conditions conditions = { subject->precision, &query->shape,
                                           subject->target.installed->limits, LIBRARY_NEWEST };

    if (description && params->count > 0 &&
        constraints_check(description, params, &conditions, why) < 0)
        return VERDICT_INVALID;
    if (description && description->run)
        return VERDICT_PASSED;
    fault_describe(why, FAULT_UNSUPPORTED, "paramd has no way to run %s", subject->kernel->name);
    return VERDICT_UNSUPPORTED;
}

int method_verify(struct rpc *rpc, struct fault *fault)
{
    const double seconds = arguments_number(rpc->arguments, ARG_TIMEOUT, DEFAULT_SECONDS);
    const struct routine *routines[MAX_SCOPE_ROUTINES];
    struct verify_order order = { .routines.items = routines };
    json_auto_t *labels = NULL;
    struct job_request request;
    struct answer subject;
    enum verdict verdict;
    struct query query;

    if (!(seconds > 0 && seconds <= MAX_SECONDS))
        return fault_set(fault, FAULT_BAD_REQUEST, "timeout must be above 0 and at most %d seconds",
                         MAX_SECONDS);
    if (read_order(rpc, &query, &subject, &order.kernel, fault) < 0 ||
        choose_params(rpc, &query, &subject, &order.params, fault) < 0)
        return -1;
    labels = space_labels_of(description_space(subject.kernel->description), &order.params);
    order.labels = labels;
    verdict = judge_unrun(&query, &subject, &order.params, fault);
    if (verdict != VERDICT_PASSED)
        return rpc_reply(rpc,
                         verify_reply_unrun(subject.kernel->name, &order, verdict, fault->message));
    order.routines.count =
        evidence_scope(&subject, &order.params, routines, COUNT_OF(routines), &order.with);
    order.failed_call =
        withheld_find_failed_call(&rpc->daemon->snapshot->catalog, subject, &order.params);
    request = request_for(&subject, seconds);
    request.may_share = arguments_flag(rpc->arguments, ARG_CONCURRENT, false);
    request.bytes = footprint_bytes(subject.kernel->description, order.kernel.precision,
                                    &order.kernel.whole_shape);
    return jobs_submit(&rpc->daemon->jobs, rpc, &verify_job, &request, &order, fault);
}

static bool library_can_run(const struct query *query, const struct answer *subject,
                            const struct kernel_order *order)
{
    const unsigned precisions = subject->kernel->description->precisions &
                                order->device.backends[BACKEND_OPENCL].precisions;

    return query->library_version && precisions & PRECISION_BIT(order->precision);
}

/* No one shape can stand for a routine whose best rows differ widely from call to call. Such a
 * kernel is tuned on a spread of calls, unless the request says how to run it. */
static size_t choose_spread(const struct answer *subject, const struct kernel_order *order,
                            struct counted_call *counted)
{
    const struct run_spec *spec = subject->kernel->description->run;
    struct routine_call calls[SPREAD_MAX_CALLS];
    size_t count;

    if (order->shape.count > 0 || order->runner || !spec->routine || spec->launch.count > 0 ||
        (order->backend && strcmp(order->backend, backend_names[BACKEND_OPENCL]) != 0))
        return 0;
    count = spread_calls(subject->kernel->name, order->precision,
                         order->device.facts.type == DEVICE_CPU, calls);
    for (size_t i = 0; i < count; i++)
        counted[i] = (struct counted_call){ calls[i], 1 };
    return count;
}

int method_tune(struct rpc *rpc, struct fault *fault)
{
    struct counted_call calls[SPREAD_MAX_CALLS];
    struct workload_order spread = { .calls.items = calls };
    struct tune_order order = { 0 };
    struct job_request request;
    struct answer subject;
    struct query query;

    if (read_order(rpc, &query, &subject, &order.kernel, fault) < 0)
        return -1;
    request = request_for(&subject, 0);
    if (job_request_read_budget(rpc, &request, fault) < 0)
        return -1;
    if (!subject.kernel->description || !subject.kernel->description->run)
        return fault_set(fault, FAULT_UNSUPPORTED, "paramd has no way to run %s",
                         subject.kernel->name);
    if (!run_spec_is_tunable(subject.kernel->description->run))
        return fault_set(
            fault, FAULT_UNSUPPORTED,
            "%s is not tuned alone; tune the calls that use it, with --calls or --usage",
            subject.kernel->name);
    order.budget = spread.budget = request.budget;
    if (job_request_read_trials(rpc, &request, &order, fault) < 0)
        return -1;
    /* Otherwise the search at one shape says why the kernel cannot run here. */
    if (library_can_run(&query, &subject, &order.kernel))
        spread.calls.count = choose_spread(&subject, &order.kernel, calls);
    if (spread.calls.count == 0)
        return jobs_submit(&rpc->daemon->jobs, rpc, &tune_job, &request, &order, fault);
    if (order.most_trials > 0)
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "trials are counted only at one shape; give %s a shape or a runner",
                         subject.kernel->name);
    spread.device = order.kernel.device;
    spread.kernel = subject.kernel->name;
    return jobs_submit(&rpc->daemon->jobs, rpc, &workload_job, &request, &spread, fault);
}

int method_jobs(struct rpc *rpc, UNUSED struct fault *fault)
{
    return rpc_reply(rpc, json_pack("{so}", "jobs", jobs_list(&rpc->daemon->jobs, true)));
}

int method_cancel(struct rpc *rpc, struct fault *fault)
{
    const json_int_t id = rpc->arguments->of[ARG_JOB]->via.i64;

    if (jobs_cancel(&rpc->daemon->jobs, id, fault) < 0)
        return -1;
    return rpc_reply(rpc, json_pack("{sI}", "job", id));
}

int method_watch(struct rpc *rpc, struct fault *fault)
{
    return jobs_watch(&rpc->daemon->jobs, rpc, rpc->arguments->of[ARG_JOB]->via.i64, fault);
}
