/* Verdicts, as the jobs need them. Lookups read them through tables/device/node.h. */
#pragma once

#include "daemon/state/disk_thread.h"
#include "tables/catalog.h"

/* `record` is a job_record with "params", "verdict" and perhaps "detail" added. */
int verdicts_save(struct store *store, const json_t *record, struct fault *fault);

/* Saves the record that is the task's input, and has lookups act on it. */
disk_work verdicts_publish;

/* Whether lookups on the device of this name now withhold these parameters for a failed verdict. */
bool verdicts_has_failed(const struct catalog *catalog, const char *device, const char *kernel,
                         const char *precision, json_t *params);
