/* The searches that `report` and `export --format t4` show. */
#pragma once

#include "client/paramctl/remote.h"

/* A new list of the newest `most` runs that the operands and options ask for. */
int searches_find(struct invocation *invocation, size_t most, json_t **runs, struct fault *fault);

int searches_visit_trials(struct invocation *invocation, const json_t *run, item_visitor *visit,
                          void *context, struct fault *fault);
