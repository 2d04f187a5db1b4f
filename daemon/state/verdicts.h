/* Verdicts, as the jobs need them. Lookups read them through tables/resolve/node.h. */
#pragma once

#include "daemon/state/store.h"
#include "tables/resolve/catalog.h"

enum {
    VERDICTS_MAX = 10000, /* beyond which old passes are forgotten */
};

/* The detail of a failure that a search for calls found. Only a check that is asked for by its
 * parameters tries to clear it. */
#define VERDICT_DETAIL_OF_CALLS "a set of rows that holds it gave wrong results during tuning"

/* A new list of them all, the oldest first. */
int verdicts_load(struct store *store, json_t **list, struct fault *fault);

/* A part of a transaction. It changes `list`, a copy of the loaded one, as it changes the table.
 *
 * `verdict` has the texts "device", "driver", "kernel", "precision", "runner", "backend", "version"
 * and "verdict", the map "params" and the integer "time". It may have the text "detail", the map
 * "asked_shape", "whole_shape", which is that with the defaults of the time filled in, and
 * "failed_call", which is an encoded struct failed_call. */
int verdicts_save(struct store *store, json_t *list, const json_t *verdict, struct fault *fault);

/* Adds verdicts to the list alone, in the form that they would have been read back in. */
void verdicts_add_unsaved(json_t *list, const json_t *verdicts);

/* A new list of the parameters for which verdicts_has_failed holds. A revocation may give only some
 * of them, and stands for every variant that has those. Unless it is NULL, `shape` is a search's,
 * which gives a variant that failed at it another chance after an edit. */
json_t *verdicts_list_barred(const struct catalog *catalog, const char *device, const char *kernel,
                             enum precision precision, const struct values *shape);

/* Whether lookups on the device of this name now withhold these parameters for a failed verdict,
 * or because they are revoked. */
bool verdicts_has_failed(const struct catalog *catalog, const char *kernel, const json_t *row);
