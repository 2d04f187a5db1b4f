/* Fetching stored searches, which results.h decodes. */
#pragma once

#include "client/paramctl/remote.h"

/* A new list of the newest `most` runs that the operands and options ask for. */
int searches_find(struct invocation *invocation, size_t most, json_t **runs, struct fault *fault);

/* One job's run, with its "trials". The caller releases it, even after a failure. */
int searches_fetch(struct invocation *invocation, json_int_t job, json_t **run,
                   struct fault *fault);

int searches_add_trials(struct invocation *invocation, json_t *run, struct fault *fault);
