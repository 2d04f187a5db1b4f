/* The history of pins, winners and bans in the database. Entries are only ever added, so that any
 * earlier one can come back, until they are pruned. The table "active" lists those that count. */
#pragma once

#include "daemon/state/active.h"
#include "daemon/state/page.h"

enum {
    HISTORY_MAX_ENTRIES = 250000, /* besides older ones that are still active */
};

/* Replaces the active set with the database's. `is_stale` is set if the table "active" lists
 * entries that newer ones supersede; history_rewrite_active puts that right. */
int history_load(struct store *store, struct active *active, bool *is_stale, struct fault *fault);

/* These are parts of a transaction. history_append sets the entry's "id"; once the transaction has
 * ended, call active_settle. */
int history_rewrite_active(struct store *store, const struct active *active, struct fault *fault);
int history_append(struct store *store, struct active *active, json_t *entry, struct fault *fault);

/* Copies the "origin", "kernel" and "row" of an earlier entry into `entry`. */
int history_recall(struct store *store, json_int_t id, json_t *entry, struct fault *fault);

/* Lists "entries", oldest first. `filter` may have "kernel", "device", "arch" and "precision". */
int history_list(struct store *store, const struct active *active, json_t *filter,
                 const struct page *page, struct fault *fault);
