/* The searches that `report` and `export --format t4` show. */
#pragma once

#include "client/paramctl/command.h"

/* The newest `most` runs that the operands and options ask for, each with its "trials". */
int report_fetch_runs(struct invocation *invocation, size_t most, json_t **runs,
                      struct fault *fault);
