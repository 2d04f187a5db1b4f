/* The kernel cache's books: who holds which entries, in what order they were used, and which is to
 * go next. It touches no file. Any thread may call it. */
#pragma once

#include <jansson.h>
#include <pthread.h>
#include <sys/queue.h>
#include <time.h>

#include "daemon/cache/entry.h"
#include "tables/values/owner.h"

/* An administrator can copy an owner's entries to an owner with this prefix, who serves everyone.
 */
#define LEDGER_SHARED "shared-"

enum {
    ENTRY_OWNER_BYTES = sizeof(LEDGER_SHARED) + OWNER_NAME_BYTES,
};

struct entry_id {
    char owner[ENTRY_OWNER_BYTES];
    struct entry_name name;
};

struct ledger {
    pthread_mutex_t lock;
    LIST_HEAD(, account) accounts;
    uint64_t limit; /* in bytes; it never changes */
    uint64_t cost;  /* what counts against the limit */
    uint64_t evicted;
};

void ledger_init(struct ledger *ledger, uint64_t limit);
void ledger_free(struct ledger *ledger);

/* An entry that has just been written. */
void ledger_add(struct ledger *ledger, const struct entry_id *id, uint64_t bytes);

/* One that an earlier daemon left. It counts as used before all that its owner has so far. */
void ledger_add_old(struct ledger *ledger, const struct entry_id *id, uint64_t bytes, time_t used);
void ledger_remove(struct ledger *ledger, const struct entry_id *id);

/* Forgets an owner's entries, or everyone's for NULL. */
void ledger_clear(struct ledger *ledger, const char *owner);

/* `served` is the entry that `asked` got, which may be a shared one, or NULL for a miss. */
void ledger_count(struct ledger *ledger, const struct entry_id *asked,
                  const struct entry_id *served, double seconds);

/* Sets the owner of `id` to one who shares an entry of that name. False if there is none. */
bool ledger_find_shared(struct ledger *ledger, struct entry_id *id);

/* Forgets the entry that is to go next, and returns its size. The caller deletes its file. It is 0
 * if there is none, or if the cache is within its limit and `is_forced` is not set. */
uint64_t ledger_evict(struct ledger *ledger, bool is_forced, struct entry_id *victim);

/* The limit, and each library's entries, bytes, hits, misses and seconds saved over all owners. */
json_t *ledger_describe(struct ledger *ledger);

/* The same for each owner apart. `only` is an owner, or NULL for all. */
json_t *ledger_describe_owners(struct ledger *ledger, const char *only);
