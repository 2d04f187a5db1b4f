/* The descriptors that the daemon hands to the client of one connection. */
#pragma once

#include "daemon/rpc/user.h"
#include "proto/buffer.h"
#include "tables/base/fault.h"

struct passing {
    int socket;
    struct user *user;
    int next;  /* goes with the next bytes that are sent; or -1 */
    int draft; /* a file in memory that the client was given to fill; or -1 */
    bool has_given_counter;
};

void passing_init(struct passing *passing, int socket, struct user *user);
void passing_close(struct passing *passing);

/* Descriptors that clients have not read count against the daemon's limit. So the shared counter's
 * is given only once, and any other only to a client that has read all that it was sent. */
void passing_give_counter(struct passing *passing, int counter);
int passing_offer(struct passing *passing, int fd, struct fault *fault); /* takes `fd` */
int passing_give_draft(struct passing *passing, struct fault *fault);

/* The caller closes it. -1 if there is none. */
int passing_take_draft(struct passing *passing);

/* Like send. */
ssize_t passing_send(struct passing *passing, const struct buffer *bytes);
