#include "client/lib/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

enum {
    READ_BYTES = 4096,
};

int64_t deadline_after(int64_t milliseconds)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000 + milliseconds;
}

static int time_left(int64_t deadline)
{
    const int64_t left = deadline - deadline_after(0);

    return (int)MAX(0, MIN(left, INT_MAX));
}

static int await(const struct connection *connection, short events, int64_t deadline)
{
    for (int left; (left = time_left(deadline)) > 0;) {
        struct pollfd watched = { descriptor_get(&connection->socket), events, 0 };
        int ready;

        if (watched.fd < 0)
            return PARAMD_ENODAEMON;
        ready = poll(&watched, 1, left);
        if (ready > 0)
            return 0;
        if (ready < 0 && errno != EINTR)
            return PARAMD_ENOMEM;
    }
    return PARAMD_ETIMEOUT;
}

/* poll cannot wait for room in a Unix socket's backlog, but a blocking connect can. It is tried
 * once even after the deadline, since that takes no time unless the backlog is full. */
static int connect_by(const struct descriptor *socket, const struct sockaddr_un *address,
                      int64_t deadline)
{
    int left = time_left(deadline);

    if (left == 0)
        fcntl(descriptor_get(socket), F_SETFL, O_NONBLOCK);
    do {
        const struct timeval patience = { left / 1000, left % 1000 * 1000L };
        const int fd = descriptor_get(socket);

        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
        if (connect(fd, address, sizeof(*address)) == 0)
            return 0;
        if (errno != EINTR && errno != EAGAIN)
            return PARAMD_ENODAEMON;
    } while ((left = time_left(deadline)) > 0);
    return PARAMD_ETIMEOUT;
}

static int open_at(struct connection *connection, const struct sockaddr_un *address,
                   int64_t deadline)
{
    int r, cause;

    if (!descriptor_adopt(&connection->socket, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)))
        return PARAMD_ENODAEMON;
    r = connect_by(&connection->socket, address, deadline);
    cause = errno;
    if (r < 0)
        connection_close(connection);
    errno = cause;
    return r;
}

/* The user's socket may be in /tmp, where anyone could have put one. */
static int open_users_own(struct connection *connection, const struct sockaddr_un *address,
                          int64_t deadline)
{
    const int r = open_at(connection, address, deadline);
    struct ucred owner;
    socklen_t size = sizeof(owner);

    if (r < 0)
        return r;
    if (getsockopt(descriptor_get(&connection->socket), SOL_SOCKET, SO_PEERCRED, &owner, &size) ==
            0 &&
        owner.uid == geteuid())
        return 0;
    connection_close(connection);
    return PARAMD_ENODAEMON;
}

void connection_find_route(struct connection_route *route, const char *path)
{
    const char *chosen = path ?: secure_getenv("PARAMD_SOCKET");

    route->tries_users_own = !path && (!chosen || !*chosen);
    if (route->tries_users_own) {
        if (!address_from_path(&route->users_own, secure_getenv(ADDRESS_OWN_VARIABLE) ?: ""))
            address_of_user(&route->users_own);
        chosen = ADDRESS_SYSTEM;
    }
    route->is_valid = address_from_path(&route->address, chosen);
}

int connection_follow(struct connection *connection, const struct connection_route *route,
                      int64_t deadline)
{
    *connection = CONNECTION_CLOSED;
    if (route->tries_users_own) {
        const int r = open_users_own(connection, &route->users_own, deadline);

        if (r != PARAMD_ENODAEMON)
            return r;
    }
    return route->is_valid ? open_at(connection, &route->address, deadline) : PARAMD_EINVAL;
}

int connection_open(struct connection *connection, const char *path, int64_t deadline)
{
    struct connection_route route;

    connection_find_route(&route, path);
    return connection_follow(connection, &route, deadline);
}

void connection_close(struct connection *connection)
{
    descriptor_close(&connection->socket);
    descriptor_close(&connection->passed);
    buffer_free(&connection->input);
    msgpack_zone_free(connection->zone);
    *connection = CONNECTION_CLOSED;
}

int connection_send(struct connection *connection, const struct buffer *bytes, int64_t deadline)
{
    int r = bytes->failed ? PARAMD_ENOMEM : 0;

    for (size_t sent = 0; sent < bytes->size && r == 0;) {
        const ssize_t size = send(descriptor_get(&connection->socket), bytes->data + sent,
                                  bytes->size - sent, MSG_NOSIGNAL | MSG_DONTWAIT);

        if (size >= 0)
            sent += (size_t)size;
        else if (errno == EAGAIN || errno == EINTR)
            r = await(connection, POLLOUT, deadline);
        else /* a daemon that refuses us says why and closes, so its words may be waiting */
            return errno == EPIPE ? 0 : PARAMD_ENODAEMON;
    }
    return r;
}

static void keep_descriptors(struct connection *connection, const struct msghdr *message)
{
    const struct cmsghdr *header = CMSG_FIRSTHDR(message);

    if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
        int fd;

        memcpy(&fd, CMSG_DATA(header) + at, sizeof(fd));
        descriptor_close(&connection->passed);
        descriptor_adopt(&connection->passed, fd);
    }
}

static int read_more(struct connection *connection, int64_t deadline)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control;
    struct buffer *input = &connection->input;
    struct iovec part;
    struct msghdr message = {
        .msg_iov = &part,
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };
    const int r =
        buffer_grow(input, READ_BYTES) ? await(connection, POLLIN, deadline) : PARAMD_ENOMEM;
    ssize_t size;

    if (r < 0)
        return r;
    part = (struct iovec){ input->data + input->size, input->capacity - input->size };
    size = recvmsg(descriptor_get(&connection->socket), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size <= 0)
        return size < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : PARAMD_ENODAEMON;
    input->size += (size_t)size;
    keep_descriptors(connection, &message);
    return 0;
}

int connection_receive(struct connection *connection, struct message *message, int64_t deadline)
{
    struct buffer *input = &connection->input;
    enum frame_state state;

    buffer_consume(input, connection->delivered);
    connection->delivered = 0;
    connection->zone = connection->zone ?: msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (!connection->zone)
        return PARAMD_ENOMEM;
    msgpack_zone_clear(connection->zone);

    while ((state = frame_scan(&connection->scanner, input->data, input->size, FRAME_REPLY_BYTES,
                               FRAME_REPLY_DEPTH)) == FRAME_PARTIAL) {
        const int r = read_more(connection, deadline);

        if (r < 0)
            return r;
    }
    if (state != FRAME_COMPLETE)
        return PARAMD_EPROTOCOL;
    connection->delivered = frame_take(&connection->scanner);
    if (message_decode(message, input->data, connection->delivered, connection->zone) ||
        message->kind == MESSAGE_REQUEST)
        return PARAMD_EPROTOCOL;
    return 0;
}
