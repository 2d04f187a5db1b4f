#include "daemon/rpc/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/rpc/peer.h"
#include "daemon/unused.h"
#include "proto/systemd.h"
#include "tables/base/memory.h"
#include "tables/base/paths.h"

enum {
    ACCEPTS_PER_TURN = 64,
    PAUSE_MS = 100,
};

static bool has_option(int fd, int option, int expected)
{
    int value;

    return getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){ sizeof(value) }) == 0 &&
           value == expected;
}

static int adopt_activated(struct listeners *listeners, int fd, struct fault *fault)
{
    struct listener *listener = listeners->items;
    struct sockaddr_un address = { 0 };

    if (!has_option(fd, SO_DOMAIN, AF_UNIX) || !has_option(fd, SO_TYPE, SOCK_STREAM) ||
        !has_option(fd, SO_ACCEPTCONN, true))
        return fault_set(fault, FAULT_SYSTEM, "systemd must pass listening Unix stream sockets");
    getsockname(fd, &address, &(socklen_t){ sizeof(address) - 1 });
    for (size_t i = 1; i < listeners->count; i++)
        if (strcmp(listeners->items[i].tenant->socket, address.sun_path) == 0)
            listener = &listeners->items[i];
    if (listener->fd >= 0)
        return fault_set(fault, FAULT_SYSTEM,
                         "systemd passed both %s and %s; name each tenant's with --tenant",
                         listener->address.sun_path, address.sun_path);
    listener->fd = fd;
    listener->address = address;
    return 0;
}

static int choose_default(struct sockaddr_un *address, struct fault *fault)
{
    struct sockaddr_un copy;
    struct stat status;
    const char *folder;

    if (paths_scope() == SCOPE_SYSTEM)
        address_from_path(address, ADDRESS_SYSTEM);
    else
        address_of_user(address);
    copy = *address;
    folder = dirname(copy.sun_path);
    if (!paths_make_directory(folder) || lstat(folder, &status) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot create %s: %m", folder);
    /* In /tmp, somebody else could have made it first. */
    if (status.st_uid != geteuid() && status.st_uid != 0)
        return fault_set(fault, FAULT_SYSTEM, "%s belongs to another user", folder);
    return 0;
}

/* Without the lock, two daemons that start together could both find the socket stale. */
static int take_lock(struct listener *listener, struct fault *fault)
{
    const char *path = listener->address.sun_path;
    char lock_path[sizeof(listener->address.sun_path) + sizeof(ADDRESS_LOCK_SUFFIX)];

    snprintf(lock_path, sizeof(lock_path), "%s" ADDRESS_LOCK_SUFFIX, path);
    listener->lock_fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (listener->lock_fd < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot create %s: %m", lock_path);
    if (flock(listener->lock_fd, LOCK_EX | LOCK_NB) < 0)
        return fault_set(fault, FAULT_BUSY, "another paramd is already running on %s", path);
    return 0;
}

/* The lock is not enough: systemd listens without taking it. */
static int remove_stale(const struct sockaddr_un *address, struct fault *fault)
{
    const char *path = address->sun_path;
    struct stat status;
    bool is_stale;
    int fd;

    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISSOCK(status.st_mode))
        return fault_set(fault, FAULT_SYSTEM, "%s exists and is not a socket", path);
    fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    is_stale = connect(fd, address, sizeof(*address)) < 0 && errno == ECONNREFUSED;
    close(fd);
    if (!is_stale)
        return fault_set(fault, FAULT_BUSY, "another daemon is already running on %s", path);
    if (unlink(path) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot remove the stale socket %s: %m", path);
    return 0;
}

/* Anyone may connect. Rights are checked for each method. We do not use chmod, which would follow a
 * link that a container has put in the socket's place. */
static int bind_for_all(int fd, const struct sockaddr_un *address)
{
    const mode_t before = umask(0111);
    const int r = bind(fd, address, sizeof(*address));

    umask(before);
    return r;
}

static int listen_at(struct listener *listener, const char *path, struct fault *fault)
{
    struct sockaddr_un *address = &listener->address;

    if (path && !address_from_path(address, path))
        return fault_set(fault, FAULT_SYSTEM, "a socket's path must have 1 to %zu bytes: '%s'",
                         sizeof(address->sun_path) - 1, path);
    if ((!path && choose_default(address, fault) < 0) || take_lock(listener, fault) < 0 ||
        remove_stale(address, fault) < 0)
        return -1;

    listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener->fd < 0 || bind_for_all(listener->fd, address) < 0 ||
        listen(listener->fd, SOMAXCONN) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot listen on %s: %m", address->sun_path);
    return 0;
}

/* A tenant's socket is its only proof, so a folder above it should keep others out. */
static bool is_open_to_all(const char *socket_path)
{
    AUTO_FREE char *path = realpath(socket_path, NULL);
    struct stat status;

    if (!path || stat(path, &status) < 0 || !(status.st_mode & S_IWOTH))
        return false;
    for (char *slash; (slash = strrchr(path, '/')) != path;) {
        *slash = '\0';
        if (stat(path, &status) < 0 || !(status.st_mode & S_IXOTH))
            return false;
    }
    return true;
}

static int open_for_tenant(struct listener *listener, struct fault *fault)
{
    const struct tenant *tenant = listener->tenant;

    if (listener->fd < 0 && listen_at(listener, tenant->socket, fault) < 0)
        return fault_wrap(fault, "tenant %s", tenant->name);
    if (is_open_to_all(tenant->socket))
        log_line(LOG_WARNING,
                 "every user can reach %s, and so act as the tenant %s; put its folder in one that "
                 "is closed to them",
                 tenant->socket, tenant->name);
    return 0;
}

int listeners_open(struct listeners *listeners, const char *path, const struct tenant *tenants,
                   size_t tenant_count, struct fault *fault)
{
    const int activated = systemd_take_sockets();
    struct listener *items = memory_new(1 + tenant_count, sizeof(*items));

    *listeners = (struct listeners){ items, 1 + tenant_count };
    for (size_t i = 0; i < listeners->count; i++)
        items[i] =
            (struct listener){ .tenant = i ? &tenants[i - 1] : NULL, .fd = -1, .lock_fd = -1 };
    for (int i = 0; i < activated; i++)
        if (adopt_activated(listeners, SYSTEMD_FIRST_FD + i, fault) < 0)
            return -1;
    /* The main socket comes last, since scripts take it as the sign that we have started. */
    for (size_t i = 1; i < listeners->count; i++)
        if (open_for_tenant(&items[i], fault) < 0)
            return -1;
    return items[0].fd < 0 ? listen_at(&items[0], path, fault) : 0;
}

static void on_connection(uv_poll_t *poll, int status, int events);

static void on_pause_end(uv_timer_t *timer)
{
    struct listener *listener = timer->data;

    uv_poll_start(&listener->poll, UV_READABLE, on_connection);
}

static void on_connection(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    struct listener *listener = poll->data;

    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        const int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

        if (fd >= 0) {
            peer_accept(listener->server, fd, listener->tenant ? listener->tenant->name : NULL);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != ECONNABORTED && errno != EINTR) {
            /* Out of descriptors or memory. Clients wait in the backlog, and we must not spin. */
            log_limited("cannot accept a connection: %m");
            uv_poll_stop(poll);
            uv_timer_start(&listener->pause, on_pause_end, PAUSE_MS, 0);
            return;
        }
    }
}

void listeners_start(struct listeners *listeners, struct server *server)
{
    for (size_t i = 0; i < listeners->count; i++) {
        struct listener *listener = &listeners->items[i];

        listener->server = server;
        uv_poll_init(server->loop, &listener->poll, listener->fd);
        uv_timer_init(server->loop, &listener->pause);
        listener->poll.data = listener->pause.data = listener;
        uv_poll_start(&listener->poll, UV_READABLE, on_connection);
    }
}

/* If the folder was deleted, a socket that has the name now is another daemon's. */
static bool owns_name(const struct listener *listener)
{
    struct stat lock;

    return fstat(listener->lock_fd, &lock) == 0 && lock.st_nlink > 0;
}

void listeners_stop(struct listeners *listeners)
{
    for (size_t i = 0; i < listeners->count; i++) {
        struct listener *listener = &listeners->items[i];

        uv_close((uv_handle_t *)&listener->poll, NULL);
        uv_close((uv_handle_t *)&listener->pause, NULL);
        if (owns_name(listener))
            unlink(listener->address.sun_path);
        close(listener->fd);
    }
}
