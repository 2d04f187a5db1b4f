/* The holds, kept in a file so that a restart of the daemon does not let idle searches onto a node
 * that is in use. They are not in the database, since they are void after a reboot. */
#pragma once

#include "daemon/state/disk_thread.h"

/* A new object that maps each name to the time at which it was held. */
json_t *holds_load(const char *directory);

/* Has the disk thread write a copy. A failure is logged, and leaves the file as it was. */
void holds_save(struct disk_thread *disk, json_t *holds);

/* For the disk thread: writes the holds if the last attempt failed. Returns an errno, or 0. */
int holds_flush(struct state *state);
