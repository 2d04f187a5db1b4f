#include "proto/fleet_message.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool fleet_message_send(int socket, const struct fleet_message *message, int value)
{
    union control control = { .space = { 0 } };
    const struct msghdr packet = {
        .msg_iov = &(struct iovec){ (void *)message, sizeof(*message) },
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = value < 0 ? 0 : sizeof(control),
    };

    control.header.cmsg_len = CMSG_LEN(sizeof(value));
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &value, sizeof(value));
    return sendmsg(socket, &packet, MSG_NOSIGNAL) >= 0;
}

bool fleet_message_receive(int socket, struct fleet_message *message, int *value)
{
    union control control = { .space = { 0 } };
    struct msghdr packet = {
        .msg_iov = &(struct iovec){ message, sizeof(*message) },
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };
    const ssize_t size = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);

    *value = -1;
    if (size < 0)
        return false;
    if (control.header.cmsg_type == SCM_RIGHTS)
        memcpy(value, CMSG_DATA(&control.header), sizeof(*value));
    message->name[FLEET_NAME_BYTES - 1] = message->tag[FLEET_TAG_BYTES - 1] = '\0';
    message->problem[FLEET_PROBLEM_BYTES - 1] = '\0';
    if (size == sizeof(*message) && !(packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC)))
        return true;
    if (*value >= 0)
        close(*value);
    errno = size == 0 ? EPIPE : EBADMSG;
    return false;
}

int fleet_value_make(const void *bytes, uint64_t size)
{
    const int fd = memfd_create("paramd-value", MFD_CLOEXEC);

    if (fd < 0 || pwrite(fd, bytes, size, 0) == (ssize_t)size)
        return fd;
    close(fd);
    errno = ENOMEM;
    return -1;
}
