#include "daemon/rpc/user.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/rpc/credentials.h"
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

static bool is_root_or_us(uid_t uid)
{
    return uid == 0 || uid == geteuid();
}

struct identified users_identify(const struct users *users, int socket, const char *tenant)
{
    struct identified who = { .uid = (uid_t)-1 };
    struct ucred peer;

    if (tenant) {
        snprintf(who.name, sizeof(who.name), OWNER_TENANT_PREFIX "%s", tenant);
    } else if (credentials_read(socket, &peer) || (users->is_private && peer.uid == geteuid())) {
        snprintf(who.name, sizeof(who.name), "%u", peer.uid);
        who.uid = peer.uid;
        who.is_admin =
            is_root_or_us(peer.uid) || credentials_have_group(socket, &peer, users->admin_group);
    } else {
        snprintf(who.name, sizeof(who.name), OWNER_GUEST_PREFIX "%u", peer.uid);
        who.is_guest = true;
    }
    return who;
}

struct user *user_connect(struct users *users, const struct identified *who)
{
    struct user *user = users->first;

    while (user && strcmp(user->name, who->name) != 0)
        user = user->next;
    if (!user) {
        user = memory_new(1, sizeof(*user));
        *user = (struct user){ .next = users->first, .all = users, .uid = who->uid };
        memcpy(user->name, who->name, sizeof(user->name));
        if (!who->is_guest)
            memcpy(user->owner, who->name, sizeof(user->owner));
        user->may_use_reserve = is_root_or_us(who->uid);
        TAILQ_INIT(&user->queue);
        users->first = user;
    }
    if (user_charge(user, RESOURCE_CONNECTIONS, 1))
        return user;
    user_refund(user, RESOURCE_CONNECTIONS, 0);
    return NULL;
}
