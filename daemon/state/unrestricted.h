/* The empty file `unrestricted` vouches that the database beside it withholds nothing, so that a
 * daemon which cannot read the database may still serve the tables. Removing a file needs no room,
 * so a full disk errs on the safe side. For the disk thread. */
#pragma once

#include "daemon/state/active.h"
#include "tables/autotune/set.h"

bool unrestricted_is_marked(const char *directory);

/* After the database has been read or changed. */
void unrestricted_update(const char *directory, const struct active *active, const json_t *verdicts,
                         const struct autotune_set *autotune);
