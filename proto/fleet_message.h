/* What the daemon and paramd-fleet say to each other. Each message is one packet, and a value
 * travels beside it as a descriptor. Replies may come in any order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum fleet_verb {
    FLEET_GET,
    FLEET_PUT, /* the last to put wins */

    /* Replaces the version that has the request's tag, unless someone else did so first. The reply
     * has the version that now stands. */
    FLEET_SWAP,
};

enum fleet_outcome {
    FLEET_DONE,
    FLEET_REJECTED, /* what the store has is not authentic, so the reply has only its tag */
    FLEET_FAILED,
};

enum {
    FLEET_NAME_BYTES = 112,
    FLEET_TAG_BYTES = 33,
    FLEET_PROBLEM_BYTES = 256,
};

struct fleet_message {
    uint64_t id;
    uint64_t limit; /* the most bytes that the store may hold */
    enum fleet_verb verb;
    enum fleet_outcome outcome;
    double seconds, time;        /* how long the value took to make, and when it was stored */
    char name[FLEET_NAME_BYTES]; /* OWNER/NAME */
    char tag[FLEET_TAG_BYTES];   /* of a version; empty if the store has none */
    char problem[FLEET_PROBLEM_BYTES];
};

/* `value` may be -1, and stays the caller's. Both set errno, which is EPIPE once the other side has
 * gone. */
bool fleet_message_send(int socket, const struct fleet_message *message, int value);
bool fleet_message_receive(int socket, struct fleet_message *message, int *value);

/* A new file in memory with these bytes, or -1. */
int fleet_value_make(const void *bytes, uint64_t size);
