/* From a request's arguments to the resolver's terms. */
#pragma once

#include "daemon/rpc/rpc.h"
#include "daemon/state/disk_thread.h"
#include "tables/resolve/resolve.h"

/* It borrows from the request, and so lasts only while the method runs. */
int query_read(const struct rpc *rpc, struct query *query, struct fault *fault);

/* Reads the query, and finds its kernel, device and precision in the current snapshot. */
int query_read_subject(const struct rpc *rpc, struct query *query, struct answer *subject,
                       struct fault *fault);

/* Reads the "params" argument. Names may be a space's macros; they come out as its short names,
 * in its order. Parameters left out are taken from the row that is served now. */
int query_read_params(const struct rpc *rpc, const struct query *query, const struct kernel *kernel,
                      struct values *params, struct fault *fault);

/* Has the disk thread answer the request with `work`, which finds the query in its task. */
int query_defer(struct rpc *rpc, disk_work *work, struct fault *fault);
