/* A client's end of the socket. Every wait has a deadline. Results are 0 or a PARAMD_E* code.
 * If the program closes the socket behind our back, the result is PARAMD_ENODAEMON. */
#pragma once

#include "client/lib/descriptor.h"
#include "client/lib/paramd.h"
#include "proto/address.h"
#include "proto/frame.h"
#include "proto/message.h"

struct connection {
    struct descriptor socket;
    struct descriptor passed; /* the last one that the daemon sent; use it or leave it */
    struct buffer input;
    size_t delivered; /* bytes at the front of `input` that the last message took */
    struct frame_scanner scanner;
    msgpack_zone *zone;
};

#define CONNECTION_CLOSED ((struct connection){ .socket.is_open = false })

/* Milliseconds on the monotonic clock. */
int64_t deadline_after(int64_t milliseconds);

/* A NULL path means $PARAMD_SOCKET, else the user's own daemon, else the system's.
 * After PARAMD_ENODAEMON, errno says why. */
int connection_open(struct connection *connection, const char *path, int64_t deadline);
void connection_close(struct connection *connection);

/* The two halves of connection_open, for a caller that must read the environment only once. */
struct connection_route {
    bool tries_users_own, is_valid;
    struct sockaddr_un users_own, address;
};

void connection_find_route(struct connection_route *route, const char *path);
int connection_follow(struct connection *connection, const struct connection_route *route,
                      int64_t deadline);

int connection_send(struct connection *connection, const struct buffer *bytes, int64_t deadline);

/* The message lasts until the next call. After a timeout, calling again goes on waiting. */
int connection_receive(struct connection *connection, struct message *message, int64_t deadline);
