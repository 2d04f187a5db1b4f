/* The listening sockets: getting them, accepting on them, and giving them up. */
#pragma once

#include <uv.h>

#include "daemon/rpc/server.h"
#include "proto/address.h"
#include "tables/base/fault.h"

struct tenant {
    char name[OWNER_NAME_BYTES - sizeof(OWNER_TENANT_PREFIX) + 1];
    const char *socket;
};

struct listener {
    const struct tenant *tenant; /* NULL for the main socket */
    int fd;
    int lock_fd; /* -1 if the socket is systemd's, and so not ours to remove */
    struct sockaddr_un address;
    uv_poll_t poll;
    uv_timer_t pause;
    struct server *server;
};

struct listeners {
    struct listener *items; /* the main socket, and then each tenant's */
    size_t count;
};

/* Takes the sockets that systemd passes: a tenant's by its path, and one other as the main socket.
 * Binds the rest, replacing a stale socket but never a live one. `path` is the main socket's, or
 * NULL for the default. `tenants` must outlive the listeners. */
int listeners_open(struct listeners *listeners, const char *path, const struct tenant *tenants,
                   size_t tenant_count, struct fault *fault);
void listeners_start(struct listeners *listeners, struct server *server);
void listeners_stop(struct listeners *listeners);
