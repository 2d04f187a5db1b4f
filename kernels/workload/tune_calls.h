/* Finds rows for a list of calls, and the evidence for applying them. */
#pragma once

#include <jansson.h>

/* Takes an encoded workload_order, and sends the job's events. */
void tune_calls(json_t *encoded_order);
