/* Where the socket is. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#define ADDRESS_SYSTEM "/run/paramd/paramd.sock"

/* False if the path is empty, or longer than a Unix socket's 107 bytes. */
bool address_from_path(struct sockaddr_un *address, const char *path);

/* That of the user's own daemon: in XDG_RUNTIME_DIR, else in a folder of theirs in /tmp. */
void address_of_user(struct sockaddr_un *address);
