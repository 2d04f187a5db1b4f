/* The report on a job that tuned calls: what each set of rows gains, or loses, at each call. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* `result` is the job's. Writes nothing if it has no calls. */
void write_gains(FILE *out, const json_t *result);
