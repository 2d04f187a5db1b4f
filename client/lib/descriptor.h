/* A file descriptor that we hold inside someone else's program. The program may close it at any
 * time, and its number may then name one of the program's own files. So we remember which file we
 * opened, and check before each use. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Zeroed, it is closed. */
struct descriptor {
    bool is_open;
    int number;
    dev_t device;
    ino_t inode;
};

/* Takes over `fd`, which may be -1, and moves it above the standard streams. If that fails, it
 * returns false, `fd` is closed, and errno says why. */
bool descriptor_adopt(struct descriptor *descriptor, int fd);

/* The number for one system call. It is -1 if the descriptor is closed or no longer ours. */
int descriptor_get(const struct descriptor *descriptor);

void descriptor_close(struct descriptor *descriptor);
