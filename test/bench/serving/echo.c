/* Usage: echo SOCKET. The least that an epoll server can do: the floor for a round trip. */
#include <err.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "proto/address.h"

static void watch(int epoll, int fd)
{
    epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { .fd = fd } });
}

int main(int argc, char **argv)
{
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0), epoll = epoll_create1(0);
    struct epoll_event events[64];
    struct sockaddr_un address;
    static char bytes[1 << 16];

    if (argc != 2 || !address_from_path(&address, argv[1]) ||
        bind(listener, &address, sizeof(address)) < 0 || listen(listener, SOMAXCONN) < 0)
        err(1, "cannot listen");
    watch(epoll, listener);
    for (;;) {
        for (int i = epoll_wait(epoll, events, 64, -1); i-- > 0;) {
            const int fd = events[i].data.fd;
            ssize_t size;

            if (fd == listener)
                watch(epoll, accept(listener, NULL, NULL));
            else if ((size = read(fd, bytes, sizeof(bytes))) <= 0 || write(fd, bytes, size) != size)
                close(fd);
        }
    }
}
