/* Who is at the other end of a connection, and whether the kernel's word for it can be trusted.
 *
 * Root in a container can take on any uid and group, so these mean nothing by themselves. We take
 * any other PID namespace for a container. Its process counts as a user only if that same user,
 * who is not root, runs the container: its first ancestor outside must be theirs. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

/* False if the uid and the groups cannot be trusted, or if we cannot tell. */
bool credentials_read(int socket, struct ucred *peer);

/* `peer` is from credentials_read. */
bool credentials_have_group(int socket, const struct ucred *peer, gid_t group);
