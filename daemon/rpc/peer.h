/* One client's connection: frames in, replies out, and back-pressure between them. */
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "daemon/rpc/user.h"
#include "proto/buffer.h"
#include "proto/frame.h"

struct daemon;

struct peer {
    LIST_ENTRY(peer) link;
    TAILQ_ENTRY(peer) queue_link; /* see fairness.h */
    LIST_HEAD(, call) calls;      /* those still to be answered */
    struct daemon *daemon;
    struct user *user;
    size_t billed_bytes;

    int fd, events;
    uv_poll_t poll;
    struct buffer input, output;
    struct frame_scanner scanner;

    bool is_queued, is_readable;
    bool has_backlog;  /* `input` may hold requests that the last turn did not reach */
    bool is_parked;    /* its next request waits for the probe */
    bool input_ended;  /* answer what is left, then close */
    bool owes_counter; /* the next send carries the shared counter's descriptor */
    bool got_counter;
};

LIST_HEAD(peers, peer);

/* Takes `fd`. */
void peer_accept(struct daemon *daemon, int fd);

/* Reads, answers until that time on uv_hrtime, and sends. May close the peer. */
void peer_serve(struct peer *peer, uint64_t until);

/* Call after adding to `output` outside a request. It is sent on the loop's next turn. */
void peer_wake(struct peer *peer);

void peers_unpark(struct peers *peers);

/* For stopping. After peers_finish, connections are served but no longer keep the loop running.
 * peers_close answers what each has sent by then, as far as that needs no waiting. */
void peers_finish(struct peers *peers);
void peers_close(struct peers *peers);
