/* Who the clients are, and accounting: whatever a client makes the daemon hold is billed to its
 * user. That is an account, a tenant, or a guest: one whose uid cannot be trusted, as credentials.h
 * explains. The guests with one uid are billed together, but are strangers, and so own nothing. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "tables/base/map.h"
#include "tables/values/owner.h"

enum resource {
    RESOURCE_CONNECTIONS, /* and the kernel cache's drafts and requests, which hold files too */
    RESOURCE_BYTES,       /* unserved input and unsent replies */
    RESOURCE_CALLS,       /* requests that wait for the disk or a device, jobs among them */
    RESOURCE_CLAIMS, /* Triton keys that are being tuned, and the requests that wait for them */
    RESOURCE_WAITING_BYTES, /* the text of those requests */
    RESOURCE_COUNT,
};

struct user {
    struct user *next;
    struct users *all;
    uid_t uid;                   /* -1 for a tenant or a guest */
    char name[OWNER_NAME_BYTES]; /* "1000", "tenant-NAME" or "guest-0" */
    /* Whose records and cache entries it gets: the name, or empty for a guest. It is safe as a file
     * name, and the same after a restart. */
    char owner[OWNER_NAME_BYTES];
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
    bool is_private;   /* whoever has our uid could replace the socket, so they are no guest */
};

void users_init(struct users *users, size_t max_connections);

struct identified {
    uid_t uid;
    char name[OWNER_NAME_BYTES];
    bool is_guest;
    bool is_admin; /* it may change things: it is root, our own user, or in the group */
};

/* `tenant` is the name of the tenant whose socket accepted the connection, or NULL. */
struct identified users_identify(const struct users *users, int socket, const char *tenant);

/* Bills a new connection. NULL if its user has too many. */
struct user *user_connect(struct users *users, const struct identified *who);

static inline bool user_is_guest(const struct user *user)
{
    return !user->owner[0];
}

/* A user may hold half of what the others leave, so no few users can shut out the next one.
 * An eighth is kept for root and our own user, so that not even many can shut them out. */
size_t user_share(const struct user *user, enum resource resource);

/* False, and nothing is billed, if that would exceed the user's share. */
bool user_charge(struct user *user, enum resource resource, size_t amount);

/* A user who holds nothing is freed. */
void user_refund(struct user *user, enum resource resource, size_t amount);
