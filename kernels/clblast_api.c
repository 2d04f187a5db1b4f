#include "kernels/clblast_api.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/library.h"
#include "tables/memory.h"

void *clblast_open(struct fault *fault)
{
    void *handle = library_open("libclblast.so.1", NULL, fault);

    if (!handle)
        fault_add_context(fault, "CLBlast is not installed");
    return handle;
}

/* CLBlast has no call for this, but its file is named libclblast.so.VERSION. */
char *clblast_version(void)
{
    struct fault ignored;
    void *handle = clblast_open(&ignored);
    struct link_map *loaded;
    char *path, *suffix, *version;

    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) < 0)
        return NULL;
    path = realpath(loaded->l_name, NULL);
    suffix = path ? strstr(basename(path), ".so.") : NULL;
    version = memory_printf("%s", suffix ? suffix + strlen(".so.") : "1");
    free(path);
    return version;
}
