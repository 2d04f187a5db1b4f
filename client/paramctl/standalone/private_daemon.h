/* A paramd that serves this process alone. */
#pragma once

#include <sys/types.h>

#include "tables/base/fault.h"

struct private_daemon {
    char socket[48]; /* its path, which is good only in this process */
    int folder;      /* the temporary one; it reads the tables in its "tables" too */
    int lifeline;    /* when this closes, however we end, the daemon and the folder go */
    pid_t guard;
};

/* It can be called as soon as this returns. With a `description` it reads no tables, and otherwise
 * those of the system and the user. With no `state` directory it keeps nothing. */
int private_daemon_start(struct private_daemon *daemon, const char *description, const char *state,
                         struct fault *fault);

/* Waits until it is gone. */
void private_daemon_stop(struct private_daemon *daemon);

/* Where the temporary folders go. */
const char *private_daemon_parent_folder(void);

void private_daemon_remove_folder(const char *folder);
