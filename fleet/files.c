#include "fleet/files.h"

enum {
    READ_BYTES = 256 * 1024,
};

bool file_read(int fd, struct buffer *bytes, size_t most)
{
    ssize_t size = 1;

    for (; size > 0 && bytes->size <= most; bytes->size += (size_t)size) {
        if (!buffer_grow(bytes, READ_BYTES))
            return false;
        size = read(fd, bytes->data + bytes->size, READ_BYTES);
        if (size < 0)
            return false;
    }
    return true;
}

bool file_write(int fd, const struct buffer *bytes)
{
    for (size_t done = 0; done < bytes->size;) {
        const ssize_t size = write(fd, bytes->data + done, bytes->size - done);

        if (size < 0)
            return false;
        done += (size_t)size;
    }
    return true;
}
