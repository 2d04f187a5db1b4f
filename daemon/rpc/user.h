/* Accounting: whatever a client makes the daemon hold is billed to its user. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "tables/base/map.h"

enum {
    USER_OWNER_BYTES = 48
};

enum resource {
    RESOURCE_CONNECTIONS,
    RESOURCE_BYTES,  /* unserved input and unsent replies */
    RESOURCE_CALLS,  /* requests that wait for the disk or a device, jobs among them */
    RESOURCE_CLAIMS, /* Triton keys that are being tuned, and the requests that wait for them */
    RESOURCE_WAITING_BYTES, /* the text of those requests */
    RESOURCE_COUNT,
};

struct user {
    struct user *next;
    struct users *all;
    uid_t uid;
    /* Whose cache entries these are: safe as a file name, and the same after a restart. It is empty
     * for a peer that may have none. */
    char owner[USER_OWNER_BYTES];
    size_t held[RESOURCE_COUNT];
    bool may_use_reserve;

    /* See fairness.h. */
    TAILQ_HEAD(, turn) queue;
    uint64_t slice_began, slice_used;
};

struct users {
    struct user *first;
    size_t held[RESOURCE_COUNT], limit[RESOURCE_COUNT];
    gid_t admin_group; /* or -1 */
};

void users_init(struct users *users, size_t max_connections);

/* Bills a new connection. NULL if its user has too many. */
struct user *user_connect(struct users *users, uid_t uid);

/* A user may hold half of what the others leave, so no few users can shut out the next one.
 * An eighth is kept for root and our own user, so that not even many can shut them out. */
size_t user_share(const struct user *user, enum resource resource);

/* False, and nothing is billed, if that would exceed the user's share. */
bool user_charge(struct user *user, enum resource resource, size_t amount);

/* A user who holds nothing is freed. */
void user_refund(struct user *user, enum resource resource, size_t amount);

/* Whether the process at the other end may change things: root, our own user, or the group. */
bool users_is_admin(const struct users *users, int socket);
