/* Preloaded, it makes the kernel look older than Linux 6.5, which added SO_PEERPIDFD. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PEER_PIDFD = 77,
};

__attribute__((visibility("default"))) int getsockopt(int fd, int level, int optname, void *optval,
                                                      socklen_t *optlen)
{
    if (level == SOL_SOCKET && optname == PEER_PIDFD) {
        errno = ENOPROTOOPT;
        return -1;
    }
    return (int)syscall(SYS_getsockopt, fd, level, optname, optval, optlen);
}
