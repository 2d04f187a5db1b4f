/* Counts that wait to be reported, with one entry for each call and set of rows, however many
 * threads made it. The caller does the locking. */
#pragma once

#include "client/clblast/tally.h"

/* A zeroed backlog is empty. */
struct backlog {
    struct tally_list list;
    uint32_t *slots; /* twice the list's capacity: 0 if free, or 1 more than a place in it */
};

/* Takes the tally's counts. False if there is no room for another call. */
bool backlog_add(struct backlog *backlog, struct tally *tally);

/* Empties it. The caller frees the list's items. */
struct tally_list backlog_take(struct backlog *backlog);
