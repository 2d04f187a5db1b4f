/* The daemon's Triton records, pins and bans, as its method `records` lists them. */
#pragma once

#include "client/paramctl/remote.h"

/* Visits those for the invocation's DEVICE, KERNEL and --precision. A kernel of another library has
 * none. */
int entries_visit(struct invocation *invocation, item_visitor *visit, void *context,
                  struct fault *fault);

/* The "triton" part of an export: what is shared, then the caller's own. NULL if it is empty. */
int entries_export(struct invocation *invocation, json_t **autotune, struct fault *fault);

/* Prints them for `history`. Returns how many there were, or -1. */
int entries_print(struct invocation *invocation, struct fault *fault);
