/* What becomes of the result of tuning calls: the winners and their verdicts. */
#pragma once

#include "daemon/jobs/job.h"
#include "proto/worker_workload.h"

/* An entry for each finalist, in reverse, since a lookup serves the newest. One that was a winner
 * already keeps its evidence for the calls that were not raced again. */
json_t *workload_output_winners(const struct job *job, const struct workload_result *result,
                                const struct catalog *catalog);

json_t *workload_output_verdicts(const struct job *job, const struct workload_result *result);

/* Gives each of the reply's rows its "entry". `winners` is NULL if none were stored. */
void workload_output_add_entries(json_t *reply, const json_t *winners);
