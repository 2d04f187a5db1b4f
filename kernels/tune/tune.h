/* Searches a kernel's space for parameters that beat what an app gets now. */
#pragma once

#include "proto/worker_team.h"

/* Takes a tune_order. Sends the job's events, up to and including the last. */
void tune(json_t *encoded_order);

/* In assist.c: a member's part in such a search. */
int tune_assist(const struct team_order *team, struct fault *fault);
