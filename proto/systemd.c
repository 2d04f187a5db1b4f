#include "proto/systemd.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/address.h"

static long long number_in(const char *variable, long long if_unset)
{
    const char *text = getenv(variable);

    return text ? strtoll(text, NULL, 10) : if_unset;
}

int systemd_take_sockets(void)
{
    const long long passed =
        number_in("LISTEN_PID", 0) == getpid() ? number_in("LISTEN_FDS", 0) : 0;
    int count = 0;

    while (count < passed && fcntl(SYSTEMD_FIRST_FD + count, F_SETFD, FD_CLOEXEC) == 0)
        count++;
    return count;
}

uint64_t systemd_watchdog_period(void)
{
    return number_in("WATCHDOG_PID", getpid()) == getpid() ? number_in("WATCHDOG_USEC", 0) : 0;
}

void systemd_notify(const char *state)
{
    const char *path = getenv("NOTIFY_SOCKET") ?: "";
    struct sockaddr_un address;
    int fd;

    if (!address_from_path(&address, path))
        return;
    if (path[0] == '@') /* an abstract name */
        address.sun_path[0] = '\0';
    fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sendto(fd, state, strlen(state), MSG_NOSIGNAL, &address,
           offsetof(struct sockaddr_un, sun_path) + strlen(path));
    close(fd);
}
