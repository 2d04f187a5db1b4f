/* Verdicts, as the jobs need them. Lookups read them through tables/device/node.h. */
#pragma once

#include "daemon/state/store.h"
#include "tables/catalog.h"

/* A part of state_save_verdicts's transaction. `record` has the texts "device", "driver",
 * "kernel", "precision", "runner", "backend", "version" and "verdict", the map "params" and the
 * integer "time". It may have the text "detail" and the map "asked_shape". */
int verdicts_save(struct store *store, const json_t *record, struct fault *fault);

/* Whether lookups on the device of this name now withhold these parameters for a failed verdict. */
bool verdicts_has_failed(const struct catalog *catalog, const char *device, const char *kernel,
                         const char *precision, json_t *params);
