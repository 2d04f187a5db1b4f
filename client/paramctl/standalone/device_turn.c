/* The lock is the name of an abstract socket. Any user can take it, and it ends with its holder. */
#include "client/paramctl/standalone/device_turn.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/paramctl/remote.h"
#include "client/paramctl/standalone/private_daemon.h"
#include "tables/base/document.h"
#include "tables/resolve/identify.h"

enum {
    RETRY_MICROSECONDS = 100 * 1000,
};

static map_key key_of_device(const struct installed *device)
{
    if (device->uuid)
        return key_add_text(KEY_START, device->uuid);
    return key_add_number(key_add_text(KEY_START, device->identity.name),
                          (uint64_t)document_integer(device->json, "id"));
}

/* Zero if the device is not installed. */
static map_key find_device(struct invocation *invocation)
{
    const struct identity asked = { .name = invocation->operands[0] };
    AUTO(catalog_free) struct catalog catalog = { 0 };
    json_auto_t *hardware = NULL;
    struct target target;
    struct fault ignored;

    if (remote_ask(invocation, "devices", NULL, &hardware, &ignored) < 0)
        return 0;
    node_init(&catalog.node, hardware, NULL);
    if (identify(&catalog, &asked, &target, &ignored) == 0 && target.installed)
        return key_of_device(target.installed);
    return 0;
}

int device_turn_take(struct invocation *invocation)
{
    const map_key device = find_device(invocation);
    const int fd = device ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    if (fd < 0)
        return -1;
    /* As with a lock file, runs that were given folders of their own do not meet. */
    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "paramctl-device-%016" PRIx64,
             key_add_text(device, private_daemon_parent_folder()));
    for (bool is_first = true; bind(fd, &address, sizeof(address)) < 0 && errno == EADDRINUSE;
         is_first = false) {
        if (is_first)
            note("queued behind another job on this device");
        usleep(RETRY_MICROSECONDS);
    }
    return fd;
}
