/* Pins and winners. They are kept as a log that only grows, so any earlier one can come back;
 * the newest entry for a kernel, device, precision and shape is the one that counts. */
#pragma once

#include "daemon/state/store.h"
#include "tables/resolve.h"

/* The table row, less its "params" and "about", that stands for this device. */
json_t *overrides_row(const struct identity *device, enum origin origin, enum precision precision,
                      const struct values *shape);

/* An entry for the log. `action` is "pin", "tune", "revert" or "remove". Takes `row`. */
json_t *overrides_entry(const char *action, enum origin origin, const char *kernel, json_t *row,
                        uid_t user);

/* Sets the entry's "id". */
int overrides_append(struct store *store, json_t *entry, struct fault *fault);

/* Copies the "origin", "kernel" and "row" of an earlier entry into `entry`. */
int overrides_recall(struct store *store, int64_t id, json_t *entry, struct fault *fault);

/* The whole log, oldest first, with "active" set on each entry. */
int overrides_read(struct store *store, json_t **log, struct fault *fault);

/* The active entry that `entry` would replace, or NULL. */
json_t *overrides_find_active(json_t *log, const json_t *entry);

/* Appends the active entries of one origin to a table file's list of tables. */
void overrides_add_tables(json_t *log, enum origin origin, json_t *tables);
