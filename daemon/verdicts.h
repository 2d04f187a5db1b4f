/* Writing verdicts down. tables/node.h reads them. */
#pragma once

#include "daemon/store.h"

/* `record` is a job_record with "params", "verdict" and perhaps "detail" added. */
int verdicts_save(struct store *store, const json_t *record, struct fault *fault);
