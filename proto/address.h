/* Where the socket is. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#define ADDRESS_SYSTEM_FOLDER "/run/paramd"
#define ADDRESS_SYSTEM ADDRESS_SYSTEM_FOLDER "/paramd.sock"

/* paramctl names the daemon that it has started for the user in this variable. */
#define ADDRESS_OWN_VARIABLE "PARAMD_OWN_SOCKET"

/* Files beside a socket. Its daemon locks the first. Programs that need an on-demand daemon to stay
 * share a lock on the second. */
#define ADDRESS_LOCK_SUFFIX ".lock"
#define ADDRESS_USERS_SUFFIX ".users"

/* False if the path is empty, or longer than a Unix socket's 107 bytes. */
bool address_from_path(struct sockaddr_un *address, const char *path);

/* That of the user's own daemon: in XDG_RUNTIME_DIR, else in a folder of theirs in /tmp. */
void address_of_user(struct sockaddr_un *address);
