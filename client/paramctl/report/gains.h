/* The part of the report that shows a search for calls. */
#pragma once

#include <stdio.h>

#include "proto/worker_workload.h"

void write_gains(FILE *out, const struct workload_result *result);
