#include "daemon/methods/job_request.h"

enum {
    DEFAULT_BUDGET = 60,
    MAX_BUDGET = 7 * 24 * 3600,
    OVERRUN_SECONDS = 300, /* for the first builds and the final races, however short the budget */
};

int job_request_find_device(const struct node *node, const struct query *query,
                            const struct target *target, struct worker_device *device,
                            struct fault *fault)
{
    if (target->installed)
        return worker_device_decode(device, target->installed->json, NULL, fault);
    if (node->is_probing)
        return fault_set(fault, FAULT_PROBING, "the installed devices are still being probed");
    if (!query->device.name)
        return fault_set(fault, FAULT_UNKNOWN_DEVICE,
                         "no device is installed; `paramctl devices` says why");
    return fault_set(fault, FAULT_UNKNOWN_DEVICE,
                     "kernels run only on an installed device, and %.100s is not one; "
                     "`paramctl devices` lists them",
                     query->device.name);
}

int job_request_read_trials(const struct rpc *rpc, struct job_request *request,
                            struct tune_order *order, struct fault *fault)
{
    const msgpack_object *trials = rpc->arguments->of[ARG_TRIALS];

    if (!trials)
        return 0;
    order->most_trials = trials->via.i64;
    if (order->most_trials < 1)
        return fault_set(fault, FAULT_BAD_REQUEST, "trials must be 1 or more");
    if (!rpc->arguments->of[ARG_BUDGET]) {
        order->search_seconds = MAX_BUDGET;
        request->seconds += MAX_BUDGET;
        request->budget = 0;
    }
    return 0;
}

int job_request_read_budget(const struct rpc *rpc, struct job_request *request, struct fault *fault)
{
    request->budget = arguments_number(rpc->arguments, ARG_BUDGET, DEFAULT_BUDGET);
    request->seconds = 2 * request->budget + OVERRUN_SECONDS;
    if (request->budget > 0 && request->budget <= MAX_BUDGET)
        return 0;
    return fault_set(fault, FAULT_BAD_REQUEST, "budget must be above 0 and at most %d seconds",
                     MAX_BUDGET);
}
