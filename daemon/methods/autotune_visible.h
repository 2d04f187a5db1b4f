/* What a caller can see of Triton's kernels without waiting for the disk. */
#pragma once

#include "daemon/rpc/rpc.h"
#include "tables/autotune/choose.h"

/* The records for a kernel on a device that would serve the caller, in order of rank. The caller
 * frees the list, which lasts only while the method runs. */
struct autotune_found *autotune_visible_records(const struct rpc *rpc, map_key subject,
                                                size_t *count);

/* Whether there is a record or a rule for this kernel; on any device, if `device` is NULL. For an
 * administrator, every user's records count. */
bool autotune_visible_has(const struct rpc *rpc, const char *device, const char *kernel);

/* For an administrator: whether the rule's kernel has records on its device, and the rule matches
 * no config in a sample of them. */
bool autotune_visible_rule_misses(const struct rpc *rpc, const json_t *rule);

/* A new list, sorted by "kernel", that counts the "records", "pins" and "bans" that would serve the
 * caller. NULL if there are none. */
json_t *autotune_visible_kernels(const struct rpc *rpc);

/* The node's totals, as `status` gives them. They name no user and no kernel. */
json_t *autotune_visible_totals(const struct daemon *daemon);
