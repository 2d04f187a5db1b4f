#include "kernels/backend/shared_object.h"

#include <dlfcn.h>
#include <string.h>

void *shared_object_open(const char *soname, const struct symbol *symbols, struct fault *fault)
{
    void *handle = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);

    if (!handle) {
        fault_describe(fault, FAULT_UNSUPPORTED, "%s", dlerror());
        return NULL;
    }
    for (const struct symbol *symbol = symbols; symbol && symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);

        if (!address) {
            fault_describe(fault, FAULT_UNSUPPORTED, "%s is too old: it lacks %s", soname,
                           symbol->name);
            return NULL;
        }
        memcpy(symbol->slot, &address, sizeof(address));
    }
    return handle;
}
