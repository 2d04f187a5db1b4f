/* The method that tunes a list of calls, or those that programs have reported. */
#include <stdlib.h>

#include "daemon/daemon.h"
#include "daemon/jobs/workload.h"
#include "daemon/methods/job_request.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"

static int read_call(const msgpack_object *pair, struct counted_call *counted, struct fault *fault)
{
    if (pair->type != MSGPACK_OBJECT_ARRAY || pair->via.array.size != 2 ||
        !object_text(&pair->via.array.ptr[0]) ||
        !object_integer(&pair->via.array.ptr[1], &counted->count) || counted->count < 1)
        return fault_set(fault, FAULT_BAD_REQUEST, "expected a call's text and a count above 0");
    return routine_call_parse(&counted->call, object_text(&pair->via.array.ptr[0]), fault);
}

static int read_calls(const msgpack_object_array *list, struct counted_call *calls,
                      struct fault *fault)
{
    AUTO(map_free) struct map seen = { 0 };

    for (size_t i = 0; i < list->size; i++) {
        if (read_call(&list->ptr[i], &calls[i], fault) < 0)
            return fault_wrap(fault, "calls: item %zu", i + 1);
        if (map_put(&seen, routine_call_key(&calls[i].call), calls))
            return fault_set(fault, FAULT_BAD_REQUEST, "calls: item %zu: this call is listed twice",
                             i + 1);
    }
    counted_calls_sort(calls, list->size);
    return 0;
}

static enum precision shared_precision(const struct counted_call *calls, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (calls[i].call.kind.precision != calls->call.kind.precision)
            return PRECISION_ANY;
    return count > 0 ? calls->call.kind.precision : PRECISION_ANY;
}

static int submit(struct rpc *rpc, struct workload_order *order, struct fault *fault)
{
    const struct catalog *catalog = &rpc->daemon->snapshot->catalog;
    struct job_request request = {
        .kernel = RUNS_CALLS_KERNEL,
        .precision = shared_precision(order->calls.items, order->calls.count),
        .is_idle = order->is_idle,
        .is_private = true,
    };
    struct target target;
    struct query query;

    if (job_request_read_budget(rpc, &request, fault) < 0 || query_read(rpc, &query, fault) < 0 ||
        identify(catalog, &query.device, &target, fault) < 0 ||
        job_request_find_device(&catalog->node, &query, &target, &order->device, fault) < 0)
        return -1;
    request.device = target.installed;
    order->budget = request.budget;
    return jobs_submit(&rpc->daemon->jobs, rpc, &workload_job, &request, order, fault);
}

int method_tune_calls(struct rpc *rpc, struct fault *fault)
{
    const msgpack_object *list = rpc->arguments->of[ARG_CALLS];
    struct workload_order order = { .is_idle = arguments_flag(rpc->arguments, ARG_IDLE, false) };
    AUTO_FREE struct counted_call *calls = NULL;

    if (!list == !arguments_flag(rpc->arguments, ARG_USAGE, false))
        return fault_set(fault, FAULT_BAD_REQUEST, "give either calls or usage");
    if (!list)
        return submit(rpc, &order, fault);
    if (order.is_idle)
        return fault_set(fault, FAULT_BAD_REQUEST, "an idle search takes usage, not calls");
    if (list->via.array.size == 0 || list->via.array.size > WORKLOAD_MAX_CALLS)
        return fault_set(fault, FAULT_BAD_REQUEST, "calls: expected 1 to %d", WORKLOAD_MAX_CALLS);
    order.calls.count = list->via.array.size;
    order.calls.items = calls = memory_new(order.calls.count, sizeof(*calls));
    return read_calls(&list->via.array, calls, fault) ?: submit(rpc, &order, fault);
}
