/* The connection to paramd-fleet, which is either the daemon's child or a service of its own. */
#pragma once

#include <uv.h>

#include "proto/fleet_message.h"
#include "tables/base/fault.h"

/* There is a fleet if it has a `url` or a `socket`. */
struct fleet_options {
    const char *url, *key_file, *password_file; /* for a child */
    const char *socket;                         /* of the service */
    uint64_t bytes;
};

struct link {
    uv_loop_t *loop;
    const struct fleet_options *options;
    uv_poll_t *poll; /* NULL while it is closed */
    int fd;

    /* `value` may be -1, and is closed afterwards. */
    void (*on_reply)(void *context, const struct fleet_message *reply, int value);
    void (*on_loss)(void *context); /* it has closed, and no more replies will come */
    void *context;
};

/* Does nothing if it is open. */
int link_open(struct link *link, struct fault *fault);
void link_close(struct link *link);

/* Never waits. `value` may be -1, and stays the caller's. */
int link_send(struct link *link, const struct fleet_message *request, int value,
              struct fault *fault);
