#include "daemon/rpc/credentials.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tables/base/memory.h"

#ifndef SO_PEERPIDFD
#define SO_PEERPIDFD 77 /* since Linux 6.5 */
#endif

enum {
    /* A client chooses how deep its process is and how many groups it has, and the loop waits. */
    MAX_ANCESTORS = 64,
    PROC_FILE_BYTES = 32 * 1024,

    UNMAPPED_UID = 65534,
};

/* Where a process is, as seen from our PID namespace. */
enum place {
    PLACE_UNKNOWN, /* it has ended, or we may not see it */
    PLACE_HERE,
    PLACE_CONTAINER,
};

struct process {
    enum place place;
    long parent, uid;
};

static bool read_whole(const char *path, char text[PROC_FILE_BYTES])
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size;

    if (fd < 0)
        return false;
    size = read(fd, text, PROC_FILE_BYTES);
    close(fd);
    if (size <= 0 || size == PROC_FILE_BYTES)
        return false;
    text[size] = '\0';
    return true;
}

static long number_after(const char *text, const char *label)
{
    const char *line = strstr(text, label);

    return line ? strtol(line + strlen(label), NULL, 10) : -1;
}

/* "NSpid" has a number for each namespace from ours down to the process's. A kernel that leaves the
 * line out, as gVisor does, shows us no containers. */
static enum place place_in(const char *text)
{
    const char *numbers = strstr(text, "\nNSpid:");
    char *end;

    if (!numbers)
        return PLACE_HERE;
    if (strtol(numbers + strlen("\nNSpid:"), &end, 10) <= 0)
        return PLACE_UNKNOWN;
    return *end == '\n' ? PLACE_HERE : PLACE_CONTAINER;
}

static enum place place_of_pidfd(int pidfd)
{
    char path[64], text[PROC_FILE_BYTES];

    snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", pidfd);
    return read_whole(path, text) ? place_in(text) : PLACE_UNKNOWN;
}

static struct process read_process(long pid)
{
    char path[64], text[PROC_FILE_BYTES];

    snprintf(path, sizeof(path), "/proc/%ld/status", pid);
    if (!read_whole(path, text))
        return (struct process){ .place = PLACE_UNKNOWN };
    return (struct process){ place_in(text), number_after(text, "\nPPid:"),
                             number_after(text, "\nUid:") };
}

static bool is_trusted_by_pid(const struct ucred *peer)
{
    struct process process = read_process(peer->pid);

    if (process.place == PLACE_HERE)
        return true;
    for (int i = 0; i < MAX_ANCESTORS && process.place == PLACE_CONTAINER; i++)
        process = read_process(process.parent);
    return process.place == PLACE_HERE && process.uid == peer->uid && peer->uid != 0;
}

/* A process can leave its connection to a child and end, and another may then get its pid. A pidfd
 * shows that: if the process still exists afterwards, the pid was its own. */
static bool is_trusted(int socket, const struct ucred *peer)
{
    bool result;
    int pidfd;

    if (getsockopt(socket, SOL_SOCKET, SO_PEERPIDFD, &pidfd, &(socklen_t){ sizeof(pidfd) }) < 0)
        return errno == ENOPROTOOPT && is_trusted_by_pid(peer);
    result = place_of_pidfd(pidfd) == PLACE_HERE ||
             (is_trusted_by_pid(peer) && place_of_pidfd(pidfd) == PLACE_CONTAINER);
    close(pidfd);
    return result;
}

static bool maps_every_uid(const char *map)
{
    return strstr(map, " 4294967295\n");
}

/* If we are in a user namespace, all the users that it lacks appear as one. */
static bool may_be_unmapped(uid_t uid)
{
    char map[PROC_FILE_BYTES];

    return uid == UNMAPPED_UID && read_whole("/proc/self/uid_map", map) && !maps_every_uid(map);
}

/* Root can make a user namespace in which it is still uid 0 to us, with no PID namespace. */
static bool is_root_of_a_namespace(const struct ucred *peer)
{
    char path[64], ours[PROC_FILE_BYTES], theirs[PROC_FILE_BYTES];

    if (peer->uid != 0 || !read_whole("/proc/self/uid_map", ours))
        return false;
    snprintf(path, sizeof(path), "/proc/%d/uid_map", peer->pid);
    return !read_whole(path, theirs) || (!maps_every_uid(theirs) && strcmp(ours, theirs) != 0);
}

bool credentials_read(int socket, struct ucred *peer)
{
    *peer = (struct ucred){ .uid = (uid_t)-1 };
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){ sizeof(*peer) }) == 0 &&
           !may_be_unmapped(peer->uid) && !is_root_of_a_namespace(peer) && is_trusted(socket, peer);
}

bool credentials_have_group(int socket, const struct ucred *peer, gid_t group)
{
    socklen_t size = 0;
    bool found = peer->gid == group;
    AUTO_FREE gid_t *groups = NULL;

    getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size); /* only sets the size */
    groups = memory_new(size / sizeof(*groups), sizeof(*groups));
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
        for (size_t i = 0; i < size / sizeof(*groups); i++)
            found |= groups[i] == group;
    return found;
}
