/* `lookup` for a Triton kernel. The answer depends on who asks, so it is never cached. */
#include <stdlib.h>

#include "daemon/daemon.h"
#include "daemon/methods/triton_request.h"
#include "daemon/methods/triton_visible.h"
#include "daemon/rpc/methods.h"
#include "tables/autotune/lookup.h"
#include "tables/base/document.h"

int method_triton_lookup(struct call *call, struct fault *fault)
{
    struct triton_lookup lookup = {
        .shared = &call->daemon->snapshot->catalog.triton,
        .explain = arguments_flag(call->arguments, ARG_EXPLAIN, false),
    };
    json_auto_t *filter = NULL;
    struct triton_found *records;
    const char *kernel;
    json_t *result;
    int r;

    if (triton_request_read_subject(call, &filter, fault) < 0)
        return -1;
    kernel = document_text(filter, "kernel");
    records = triton_visible_records(call, triton_subject(document_text(filter, "device"), kernel),
                                     &lookup.record_count);
    lookup.filter = filter;
    lookup.records = records;
    r = triton_lookup(&lookup, &result, fault);
    free(records);
    if (r == 0)
        return call_reply(call, result);
    if (!triton_visible_has(call, NULL, kernel))
        return fault_set(fault, FAULT_UNKNOWN_KERNEL,
                         "unknown kernel '%s'; `paramctl kernels` lists those that have records",
                         kernel);
    return -1;
}
