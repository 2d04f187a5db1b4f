/* The paramd that is started for a user who has no other, and leaves when it is no longer used. */
#pragma once

#include <stdbool.h>

/* Does nothing if PARAMD_SOCKET names a daemon, the system has one, or the user runs one by hand.
 * Otherwise it starts the user's if that is not running, and has this process and its descendants
 * use it. Without `may_be_first`, it does so only for a user who has had such a daemon before.
 * With it, the daemon is also kept running for as long as this process lives. It warns of a
 * failure.
 */
void own_daemon_attach(bool may_be_first);
