#include "kernels/trial/team/lines.h"

#include <errno.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024,
};

bool lines_read(int fd, struct buffer *unread, void (*visit)(void *context, char *line),
                void *context)
{
    size_t start = 0, searched = unread->size;
    ssize_t size = -1;
    char *end;

    if (buffer_grow(unread, READ_BYTES))
        size = TEMP_FAILURE_RETRY(read(fd, unread->data + unread->size, READ_BYTES));
    if (size <= 0)
        return false;
    unread->size += (size_t)size;
    while ((end = memchr(unread->data + searched, '\n', unread->size - searched))) {
        *end = '\0';
        visit(context, unread->data + start);
        start = searched = (size_t)(end + 1 - unread->data);
    }
    buffer_consume(unread, start);
    return true;
}
