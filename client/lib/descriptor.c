#include "client/lib/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* If the program has closed its standard output, what it prints must not go to the daemon. */
static int move_above_standard_streams(int fd)
{
    int moved;

    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

bool descriptor_adopt(struct descriptor *descriptor, int fd)
{
    const int number = move_above_standard_streams(fd);
    struct stat status;

    *descriptor = (struct descriptor){ 0 };
    if (number < 0)
        return false;
    if (fstat(number, &status) < 0) {
        close(number);
        return false;
    }
    *descriptor = (struct descriptor){ true, number, status.st_dev, status.st_ino };
    return true;
}

int descriptor_get(const struct descriptor *descriptor)
{
    struct stat status;

    if (!descriptor->is_open || fstat(descriptor->number, &status) < 0 ||
        status.st_dev != descriptor->device || status.st_ino != descriptor->inode)
        return -1;
    return descriptor->number;
}

void descriptor_close(struct descriptor *descriptor)
{
    const int fd = descriptor_get(descriptor);

    *descriptor = (struct descriptor){ 0 };
    if (fd >= 0)
        close(fd);
}
