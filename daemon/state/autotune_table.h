/* Triton's records, pins and bans in the database.
 *
 * A row's `kind` is "own", "promoted", "pin" or "ban", and its `item` is the record or the rule.
 * `user` made the item, and `admin` promoted or removed it. `time` is when it was added, or when an
 * own record was last used. A pin or a ban stays as history after it is `removed`. */
#pragma once

#include "daemon/state/own_records.h"
#include "daemon/state/page.h"
#include "tables/autotune/set.h"

/* Both skip, and log, a row that cannot be read. */
int autotune_table_load_own(struct store *store, struct own_records *records, struct fault *fault);
int autotune_table_load_shared(struct store *store, struct autotune_set **set, struct fault *fault);

/* One transaction. */
int autotune_table_save_own(struct store *store, json_t *changes, struct fault *fault);

/* A part of a transaction. `values` has the "admin" and the "time". */
typedef int autotune_change(struct store *store, const json_t *values, json_int_t *count,
                            struct fault *fault);

/* These also take the rule as "item", with its "kind", "slot", "device", "kernel" and any
 * "precision". */
autotune_change autotune_table_add_rule, autotune_table_remove_rule;

/* These take a "user", and any "device" and "kernel". With "unchecked", all records are promoted.
 */
autotune_change autotune_table_promote, autotune_table_demote;

/* How many own records those values select, checked or not. */
int autotune_table_count_own(struct store *store, const json_t *values, json_int_t *count,
                             struct fault *fault);

/* Lists "records", oldest first. `filter` may have a "device", a "kernel", a "precision", and the
 * only "user" whose own records are wanted. The list is as if the `unsaved` changes to own
 * records, which may be NULL, had been written. */
int autotune_table_list(struct store *store, const struct autotune_sets *shared, json_t *filter,
                        json_t *unsaved, const struct page *page, struct fault *fault);
