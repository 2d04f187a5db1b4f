/* `lookup` for a Triton kernel. The answer depends on who asks, so it is never cached. */
#include <stdlib.h>

#include "daemon/daemon.h"
#include "daemon/methods/autotune_request.h"
#include "daemon/methods/autotune_visible.h"
#include "daemon/rpc/methods.h"
#include "tables/autotune/lookup.h"
#include "tables/base/document.h"

int method_autotune_lookup(struct rpc *rpc, struct fault *fault)
{
    struct autotune_lookup lookup = {
        .shared = &rpc->daemon->snapshot->catalog.autotune,
        .explain = arguments_flag(rpc->arguments, ARG_EXPLAIN, false),
    };
    json_auto_t *filter = NULL;
    AUTO_FREE struct autotune_found *records = NULL;
    const char *kernel;
    json_t *result;

    if (catalog_check_delivery(&rpc->daemon->snapshot->catalog, fault) < 0 ||
        autotune_request_read_subject(rpc, &filter, fault) < 0)
        return -1;
    kernel = document_text(filter, "kernel");
    records = autotune_visible_records(
        rpc, autotune_subject(document_text(filter, "device"), kernel), &lookup.record_count);
    lookup.filter = filter;
    lookup.records = records;
    if (autotune_lookup(&lookup, &result, fault) == 0)
        return rpc_reply(rpc, result);
    if (!autotune_visible_has(rpc, NULL, kernel))
        return fault_set(fault, FAULT_UNKNOWN_KERNEL,
                         "unknown kernel '%s'; `paramctl kernels` lists those that have records",
                         kernel);
    return -1;
}
