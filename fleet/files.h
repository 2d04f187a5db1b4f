/* Whole files to and from memory. On false, errno says why. */
#pragma once

#include <unistd.h>

#include "proto/buffer.h"

/* For AUTO. */
static inline void file_close(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

/* Appends all from where `fd` is, but stops soon after `most` bytes. */
bool file_read(int fd, struct buffer *bytes, size_t most);
bool file_write(int fd, const struct buffer *bytes);
