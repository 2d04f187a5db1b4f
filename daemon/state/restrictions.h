/* A copy of each table file's revocations, bans and delivery, in the state directory. A file that
 * has turned bad would otherwise lift them at the next start. For the disk thread. */
#pragma once

#include <limits.h>

#include "tables/rows/layers.h"

struct restrictions {
    char path[PATH_MAX + sizeof("/restrictions")];
    map_key saved; /* of the copy's content */
    bool has_complained;
};

/* Before the first scan, with `restrictions` zeroed. The copies stand in as the last good versions
 * of their files. */
void restrictions_load(struct restrictions *restrictions, const char *state_directory,
                       struct layers *tables);

/* After each scan. It writes only what has changed, and logs a failure. */
void restrictions_save(struct restrictions *restrictions, const struct layers *tables);
