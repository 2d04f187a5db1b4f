/* Usage that has been reported and is not yet in the database. Repeats of a call are summed. */
#pragma once

#include <jansson.h>
#include <time.h>

#include "tables/calls/routine_call.h"

enum {
    /* Longer texts are cut. */
    USAGE_NAME_BYTES = 256,
    USAGE_APPLIED_BYTES = 1024,
    USAGE_LAUNCH_BYTES = 2048,

    USAGE_BATCH_ENTRIES = 16384,
};

#define USAGE_MAX_COUNT INT64_C(1000000000000000) /* counts stop here */

struct usage_entry {
    const char *user, *program, *device;
    struct routine_call call;
    const char *launch; /* in place of `call` for a Triton kernel; see usage_describe_launch */

    int64_t count;
    double spent_seconds, saved_seconds;

    /* As last reported. */
    const char *applied, *library_version; /* or NULL */
    double gain;                           /* or zero */
    time_t last_seen;
};

/* Zeroed, it is empty. */
struct usage_batch {
    struct usage_item {
        struct usage_entry entry;
        char *texts; /* holds the entry's */
        map_key key;
        size_t rank; /* by cost, among its user's entries */
    } * *items;
    size_t count;
    struct map index;
    size_t dropped; /* how many entries it had no room for */
};

/* A Triton question's "kernel", "precision" and "key" as JSON text, less the key if that is too
 * long. The caller frees it. */
char *usage_describe_launch(const json_t *question);

/* Copies the entry. A full batch first drops half of its entries: the least costly ones of the
 * users who have the most. */
void usage_batch_add(struct usage_batch *batch, const struct usage_entry *entry);

/* Adds all of `from` to `to`, and leaves it empty. */
void usage_batch_move(struct usage_batch *from, struct usage_batch *to);
void usage_batch_clear(struct usage_batch *batch);
