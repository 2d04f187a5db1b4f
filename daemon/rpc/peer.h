/* One client's connection: frames in, replies out, and back-pressure between them. */
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "daemon/rpc/passing.h"
#include "daemon/rpc/server.h"
#include "proto/buffer.h"
#include "proto/frame.h"

struct peer {
    LIST_ENTRY(peer) link;
    struct turn turn;
    LIST_HEAD(, rpc) rpcs; /* those still to be answered */
    struct server *server;
    struct user *user;
    bool is_admin;
    int64_t process; /* the number that the client goes by, or 0 */
    size_t billed_bytes;

    int fd, events;
    uv_poll_t poll;
    struct buffer input, output;
    struct frame_scanner scanner;
    struct passing passing;

    bool is_readable;
    bool has_backlog;  /* `input` may hold requests that the last turn did not reach */
    bool is_parked;    /* its next request waits for the probe, or is suspended */
    bool is_suspended; /* a method has parked its request until peer_resume */
    bool is_resumed;   /* the request that is being served was suspended before */
    bool input_ended;  /* answer what is left, then close */
};

/* Takes `fd`. `tenant` is the name of the tenant whose socket accepted it, or NULL. */
void peer_accept(struct server *server, int fd, const char *tenant);

/* Call after adding to `output` outside a request. It is sent on the loop's next turn. */
void peer_wake(struct peer *peer);

void peer_resume(struct peer *peer);
void peers_unpark(struct server *server);

/* For stopping. After peers_finish, connections are served but no longer keep the loop running.
 * peers_close answers what each has sent by then, as far as that needs no waiting. */
void peers_finish(struct server *server);
void peers_close(struct server *server);
