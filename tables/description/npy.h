/* NumPy's .npy files, versions 1 to 3, of numbers and bools. A fault gives the cause, and the
 * caller adds the file's name. */
#pragma once

#include <stdbool.h>

#include "tables/base/map.h"
#include "tables/values/precision.h"

enum {
    NPY_MAX_DIMENSIONS = 64,
};

struct npy {
    const char *path;
    map_key digest; /* of the whole file */

    enum precision type; /* a bool is a u8 */
    bool is_swapped, is_fortran;
    size_t dimensions, sizes[NPY_MAX_DIMENSIONS];
    size_t count, offset;
};

/* Reads the header, and checks the file's length. Borrows the path. */
int npy_open(struct npy *npy, const char *path, struct fault *fault);

/* The elements in C's order and this machine's byte order. The caller frees them. */
int npy_read(const struct npy *npy, void **elements, struct fault *fault);

/* The content of a .npy file for a raw file of this machine's elements. The caller frees it. */
int npy_wrap(const char *raw_path, enum precision type, char **bytes, size_t *size,
             struct fault *fault);
