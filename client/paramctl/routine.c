#include "client/paramctl/routine.h"

#include "client/paramctl/remote.h"
#include "tables/base/document.h"
#include "tables/device/names.h"

int routine_expand(struct invocation *invocation, const char *name, json_t *kernels,
                   struct fault *fault)
{
    json_auto_t *listing = NULL;
    json_t *kernel;
    size_t i;

    if (!strchr(name, '/') && remote_ask(invocation, "kernels", NULL, &listing, fault) < 0)
        return -1;
    json_array_foreach(json_object_get(listing, "kernels"), i, kernel)
        if (document_text(kernel, "routine") &&
            names_kernel_key(document_text(kernel, "routine")) == names_kernel_key(name))
            json_array_append(kernels, json_object_get(kernel, "kernel"));
    if (json_array_size(kernels) == 0)
        json_array_append_new(kernels, json_string_nocheck(name));
    return 0;
}
