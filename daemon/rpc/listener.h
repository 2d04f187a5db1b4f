/* The listening socket: getting it, accepting on it, and giving it up. */
#pragma once

#include <uv.h>

#include "daemon/rpc/server.h"
#include "proto/address.h"
#include "tables/base/fault.h"

struct listener {
    int fd;
    int lock_fd; /* -1 if the socket is systemd's, and so not ours to remove */
    struct sockaddr_un address;
    uv_poll_t poll;
    uv_timer_t pause;
    struct server *server;
};

/* Takes systemd's socket if there is one. Otherwise binds `path`, or the default if that is NULL,
 * replacing a stale socket but never a live one. */
int listener_open(struct listener *listener, const char *path, struct fault *fault);
void listener_start(struct listener *listener, struct server *server);
void listener_stop(struct listener *listener);
