#include "daemon/rpc/user.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tables/base/memory.h"

enum {
    MAX_BYTES = 32 * 1024 * 1024,
    MAX_CALLS = 128,
    MAX_CLAIMS = 4096,
};

void users_init(struct users *users, size_t max_connections)
{
    const struct group *group = getgrnam("paramd");

    *users = (struct users){
        .limit = { max_connections, MAX_BYTES, MAX_CALLS, MAX_CLAIMS, MAX_BYTES },
        .admin_group = group ? group->gr_gid : (gid_t)-1,
    };
}

size_t user_share(const struct user *user, enum resource resource)
{
    const size_t others = user->all->held[resource] - user->held[resource];
    const size_t all = user->all->limit[resource];
    const size_t limit = user->may_use_reserve ? all : all - all / 8;

    return limit > others ? (limit - others + 1) / 2 : 0;
}

bool user_charge(struct user *user, enum resource resource, size_t amount)
{
    if (user->held[resource] + amount > user_share(user, resource))
        return false;
    user->held[resource] += amount;
    user->all->held[resource] += amount;
    return true;
}

void user_refund(struct user *user, enum resource resource, size_t amount)
{
    struct user **link = &user->all->first;

    user->held[resource] -= amount;
    user->all->held[resource] -= amount;
    for (enum resource each = 0; each < RESOURCE_COUNT; each++)
        if (user->held[each])
            return;
    while (*link != user)
        link = &(*link)->next;
    *link = user->next;
    free(user);
}

struct user *user_connect(struct users *users, uid_t uid)
{
    struct user *user = users->first;

    while (user && user->uid != uid)
        user = user->next;
    if (!user) {
        user = memory_new(1, sizeof(*user));
        *user = (struct user){ .next = users->first, .all = users, .uid = uid };
        snprintf(user->owner, sizeof(user->owner), "%u", uid);
        user->may_use_reserve = uid == 0 || uid == geteuid();
        TAILQ_INIT(&user->queue);
        users->first = user;
    }
    if (user_charge(user, RESOURCE_CONNECTIONS, 1))
        return user;
    user_refund(user, RESOURCE_CONNECTIONS, 0);
    return NULL;
}

static bool is_in_group(int socket, gid_t group)
{
    socklen_t size = 0;
    bool found = false;
    AUTO_FREE gid_t *groups = NULL;

    getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size); /* only sets the size */
    groups = memory_new(size / sizeof(*groups), sizeof(*groups));
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
        for (size_t i = 0; i < size / sizeof(*groups); i++)
            found |= groups[i] == group;
    return found;
}

bool users_is_admin(const struct users *users, int socket)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return false;
    if (peer.uid == 0 || peer.uid == geteuid())
        return true;
    return users->admin_group != (gid_t)-1 &&
           (peer.gid == users->admin_group || is_in_group(socket, users->admin_group));
}
