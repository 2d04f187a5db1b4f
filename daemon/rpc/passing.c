#include "daemon/rpc/passing.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static void discard(int fd)
{
    if (fd >= 0)
        close(fd);
}

void passing_init(struct passing *passing, int socket, struct user *user)
{
    *passing = (struct passing){ .socket = socket, .user = user, .next = -1, .draft = -1 };
}

void passing_close(struct passing *passing)
{
    discard(passing->next);
    discard(passing_take_draft(passing));
}

void passing_give_counter(struct passing *passing, int counter)
{
    if (passing->has_given_counter || passing->next >= 0)
        return;
    passing->next = fcntl(counter, F_DUPFD_CLOEXEC, 0);
    passing->has_given_counter = true;
}

int passing_offer(struct passing *passing, int fd, struct fault *fault)
{
    int unread = 0;

    ioctl(passing->socket, SIOCOUTQ, &unread);
    if (passing->next >= 0 || unread > 0) {
        close(fd);
        return fault_set(fault, FAULT_BUSY, "read every earlier reply before asking for a file");
    }
    passing->next = fd;
    return 0;
}

int passing_give_draft(struct passing *passing, struct fault *fault)
{
    int copy;

    discard(passing_take_draft(passing));
    if (!user_charge(passing->user, RESOURCE_CONNECTIONS, 1))
        return fault_set(fault, FAULT_BUSY, "this user has too many connections");
    passing->draft = memfd_create("paramd-draft", MFD_CLOEXEC);
    if (passing->draft < 0)
        user_refund(passing->user, RESOURCE_CONNECTIONS, 1);
    else if ((copy = fcntl(passing->draft, F_DUPFD_CLOEXEC, 0)) >= 0)
        return passing_offer(passing, copy, fault);
    return fault_set(fault, FAULT_BUSY, "cannot make a draft: %m");
}

int passing_take_draft(struct passing *passing)
{
    const int draft = passing->draft;

    if (draft >= 0)
        user_refund(passing->user, RESOURCE_CONNECTIONS, 1);
    passing->draft = -1;
    return draft;
}

ssize_t passing_send(struct passing *passing, const struct buffer *bytes)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control = { .space = { 0 } };
    struct iovec part = { bytes->data, bytes->size };
    const struct msghdr message = {
        .msg_iov = &part,
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };
    ssize_t sent;

    if (passing->next < 0)
        return send(passing->socket, bytes->data, bytes->size, MSG_NOSIGNAL);
    control.header.cmsg_len = CMSG_LEN(sizeof(int));
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &passing->next, sizeof(int));
    sent = sendmsg(passing->socket, &message, MSG_NOSIGNAL);
    if (sent >= 0 || (errno != EAGAIN && errno != EINTR)) {
        close(passing->next);
        passing->next = -1;
    }
    return sent;
}
