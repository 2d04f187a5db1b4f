/* One entry of the kernel cache: a file with a checksum, and then bytes that only its library
 * understands. Nothing is synced or renamed, as the checksum makes an unfinished file a miss. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tables/base/fault.h"

enum {
    ENTRY_LIBRARIES = 3,
};

extern const char *const entry_libraries[ENTRY_LIBRARIES];

/* Its file's name: the library, and a hash of the library's key. */
struct entry_name {
    char text[48];
};

int entry_name_make(struct entry_name *name, const char *library, const char *key,
                    struct fault *fault);

/* The library's place in entry_libraries, or -1 if this is not the name of an entry. */
int entry_library(const char *name);

/* Stores the first `size` bytes of `draft`, which took `seconds` to make. On false, errno says why,
 * and no file is left. */
bool entry_write(const char *path, int draft, uint64_t size, double seconds);

/* Checks the file, marks it as used, and returns a descriptor that is at the library's bytes.
 * On -1, errno is EBADMSG if the file is damaged. */
int entry_open(const char *path, double *seconds);
