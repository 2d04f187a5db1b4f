/* Finds rows for a list of calls, and the evidence for applying them. */
#pragma once

#include "proto/worker_team.h"

/* Takes an encoded workload_order, and sends the job's events. */
void tune_calls(json_t *encoded_order);

/* In assist.c: a member's part in such a search. */
int tune_calls_assist(const struct team_order *team, struct fault *fault);
