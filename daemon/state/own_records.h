/* Each user's own Triton records, in memory, within quotas. The database follows a little later. */
#pragma once

#include <sys/queue.h>
#include <time.h>

#include "tables/autotune/record.h"
#include "tables/values/owner.h"

/* Past a user's quota, their records go. Past the node's, those of the user who has the most. */
enum {
    OWN_RECORDS_PER_USER = 10000,
    OWN_BYTES_PER_USER = 32 * 1024 * 1024,
    OWN_RECORDS_PER_NODE = 40000,
    OWN_BYTES_PER_NODE = 128 * 1024 * 1024,
};

struct own_record {
    TAILQ_ENTRY(own_record) link;
    struct autotune_record *record;
    time_t used;
    uint64_t last_use; /* the number of that use, among all records' */
};

struct owner {
    struct owner *next;
    char name[OWNER_NAME_BYTES];
    TAILQ_HEAD(own_list, own_record) records; /* the least recently used first */
    size_t count, bytes;
};

/* Zeroed, it is empty. */
struct own_records {
    struct owner *owners;
    size_t count, bytes;
    size_t evicted;             /* how many have gone to keep the quotas */
    struct eviction *evictions; /* recent ones, by hash; or NULL */
    uint64_t uses;

    /* What the database has yet to be told: a map, or NULL. Each change has the "user", and the
     * question as "slot". A use adds the "time", a new record adds that and the other columns of
     * its row, and a removal adds nothing. */
    json_t *changes;
    bool has_new_record; /* among them */
};

/* NULL if the user never had a record. */
struct owner *own_records_owner(const struct own_records *records, const char *user);
const struct autotune_record *own_records_find(const struct own_records *records, const char *user,
                                               map_key question);

/* Like own_records_find, and counts as a use. */
const struct autotune_record *own_records_use(struct own_records *records, const char *user,
                                              map_key question);

/* Counts as a use of all the user's launch records for a kernel on a device. */
void own_records_use_launches(struct own_records *records, const char *user, map_key subject);

/* Takes `record`. It replaces the user's record for the same question. */
void own_records_put(struct own_records *records, const char *user, struct autotune_record *record);

/* Each returns how many records it removed. `filter` is as for autotune_is_within, and any "time"
 * in it spares the records that were made later. */
size_t own_records_forget(struct own_records *records, const char *user, const json_t *filter);
size_t own_records_prune(struct own_records *records, time_t until);

/* Adds a row of the database, whose record must be a new one. */
int own_records_load(struct own_records *records, const json_t *row, struct fault *fault);

/* Applies changes that were made to another copy, without noting them again. */
void own_records_replay(struct own_records *records, json_t *changes);

/* Adds all of `from` to `to`, and leaves it NULL. */
void own_changes_move(json_t **from, json_t **to);

void own_records_free(struct own_records *records);
