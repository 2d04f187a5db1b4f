/* The kernel cache's folder, which has a folder of entries for each owner. These functions wait for
 * the disk, and any thread may call them. Anyone may delete anything in the folder at any time. */
#pragma once

#include "daemon/cache/ledger.h"

struct cache {
    const char *folder;
    struct ledger ledger;
};

/* Enters what earlier daemons left. The rest need not wait for this. */
void cache_scan(struct cache *cache);

/* Returns a descriptor that is at the entry's bytes. Any trouble is a miss, which is -1. */
int cache_get(struct cache *cache, const struct entry_id *id, double *seconds);

/* The same for the owner's own entry alone, and without counting a hit or a miss. */
int cache_open(struct cache *cache, const struct entry_id *id, double *seconds);

/* Whether cache_get would find a file, which may yet be damaged. */
bool cache_has(struct cache *cache, const struct entry_id *id);

/* Stores the contents of `draft`, and evicts what no longer fits. */
int cache_put(struct cache *cache, const struct entry_id *id, int draft, double seconds,
              struct fault *fault);

/* Deletes an owner's entries, or everyone's for NULL. Returns how many there were. */
size_t cache_clear(struct cache *cache, const char *owner);

/* Serves to everyone the entries that `owner` has now, and adds them to `*count`. What the owner
 * stores later is not shared. */
int cache_share(struct cache *cache, const char *owner, size_t *count, struct fault *fault);
size_t cache_unshare(struct cache *cache, const char *owner);
