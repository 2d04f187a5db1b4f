#include "kernels/run/library.h"

#include <string.h>

static struct library *libraries;

void library_register(struct library *library)
{
    library->next = libraries;
    libraries = library;
}

const struct library *library_find(const char *name)
{
    const size_t length = strcspn(name, "/");

    for (const struct library *library = libraries; library; library = library->next)
        if (strlen(library->name) == length && strncmp(library->name, name, length) == 0)
            return library;
    return NULL;
}

const struct library *library_first(void)
{
    return libraries;
}
