/* What a node must remember of the fleet across a restart. It is a file in the state directory. */
#pragma once

#include "daemon/state/disk_thread.h"

struct backlog {
    char *folder;

    /* The names that the store has yet to get, oldest first. Each is false while it is being sent,
     * and true again if it changes meanwhile. */
    json_t *unsent;
    json_t *forgotten; /* each owner's list */
    json_int_t dropped;
    bool has_changed; /* since it was saved */
};

void backlog_load(struct backlog *backlog, const char *state_directory);

/* Once the loop has ended. It first saves any change. */
void backlog_free(struct backlog *backlog);

/* Has any change written by the disk thread. */
void backlog_save(struct backlog *backlog, struct disk_thread *disk);

/* A name that is there already moves to the end. */
void backlog_add(struct backlog *backlog, const char *name);
void backlog_remove(struct backlog *backlog, const char *name);
