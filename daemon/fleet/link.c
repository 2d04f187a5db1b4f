#include "daemon/fleet/link.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "daemon/unused.h"
#include "proto/address.h"
#include "tables/base/memory.h"
#include "tables/base/paths.h"

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void on_child_exit(uv_process_t *child, UNUSED int64_t status, UNUSED int signal)
{
    uv_close((uv_handle_t *)child, free_handle);
}

/* Both return the socket. The child leaves when that is closed. */
static int start_child(const struct link *link, struct fault *fault)
{
    const struct fleet_options *options = link->options;
    AUTO_FREE char *path = paths_helper_program("paramd-fleet");
    const char *words[] = { path, options->url, options->key_file, options->password_file, NULL };
    uv_stdio_container_t streams[] = {
        { .flags = UV_INHERIT_FD },
        { .flags = UV_IGNORE },
        { UV_INHERIT_FD, .data.fd = STDERR_FILENO },
    };
    const uv_process_options_t launch = {
        .exit_cb = on_child_exit,
        .file = path,
        .args = (char **)words,
        .stdio_count = COUNT_OF(streams),
        .stdio = streams,
    };
    uv_process_t *child;
    int ends[2], r;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot start %s: %m", path);
    streams[STDIN_FILENO].data.fd = ends[1];
    child = memory_new(1, sizeof(*child));
    r = uv_spawn(link->loop, child, &launch);
    uv_unref((uv_handle_t *)child);
    close(ends[1]);
    if (r == 0)
        return ends[0];
    on_child_exit(child, 0, 0);
    close(ends[0]);
    return fault_set(fault, FAULT_SYSTEM, "cannot start %s: %s", path, uv_strerror(r));
}

static int connect_to_service(const char *path, struct fault *fault)
{
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address;

    errno = ENAMETOOLONG;
    if (address_from_path(&address, path) && connect(fd, &address, sizeof(address)) == 0)
        return fd;
    fault_describe(fault, FAULT_SYSTEM, "cannot connect to %s: %m", path);
    close(fd);
    return -1;
}

static void on_readable(uv_poll_t *poll, int status, UNUSED int events)
{
    struct link *link = poll->data;
    struct fleet_message reply;
    int value;

    if (status == 0 && fleet_message_receive(link->fd, &reply, &value)) {
        link->on_reply(link->context, &reply, value);
        if (value >= 0)
            close(value);
    } else if (status < 0 || errno != EAGAIN) {
        link_close(link);
    }
}

int link_open(struct link *link, struct fault *fault)
{
    const char *service = link->options->socket;

    if (link->poll)
        return 0;
    link->fd = service ? connect_to_service(service, fault) : start_child(link, fault);
    if (link->fd < 0)
        return -1;
    link->poll = memory_new(1, sizeof(*link->poll));
    uv_poll_init(link->loop, link->poll, link->fd); /* which also makes it non-blocking */
    link->poll->data = link;
    uv_poll_start(link->poll, UV_READABLE, on_readable);
    return 0;
}

void link_close(struct link *link)
{
    if (!link->poll)
        return;
    uv_close((uv_handle_t *)link->poll, free_handle);
    close(link->fd);
    link->poll = NULL;
    link->on_loss(link->context);
}

int link_send(struct link *link, const struct fleet_message *request, int value,
              struct fault *fault)
{
    if (!link->poll)
        return fault_set(fault, FAULT_SYSTEM, "paramd-fleet is not running");
    if (!fleet_message_send(link->fd, request, value))
        return fault_set(fault, FAULT_SYSTEM, "cannot ask paramd-fleet: %m");
    return 0;
}
