/* Shared libraries that a node may lack, and so are opened at run time. */
#pragma once

#include <stddef.h>

#include "tables/base/fault.h"

struct symbol {
    const char *name;
    void *slot; /* the address of a function pointer */
};

/* Fills in `symbols`, which end with a NULL name. Returns the handle, or NULL with
 * FAULT_UNSUPPORTED. A library stays open for the life of the process. */
void *shared_object_open(const char *soname, const struct symbol *symbols, struct fault *fault);
