#include "client/clblast/library.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The releases in which the platform id is known to be only a cache key; see token.h. */
#define OLDEST_SUPPORTED "1.5.2"
#define NEWEST_SUPPORTED "1.7.0"

static const int precision_numbers[] = {
    [PRECISION_HALF] = 16,
    [PRECISION_SINGLE] = 32,
    [PRECISION_DOUBLE] = 64,
    [PRECISION_COMPLEX_SINGLE] = 3232,
    [PRECISION_COMPLEX_DOUBLE] = 6464,
};

static const struct clblast *_Atomic found;

/* A search for one loaded object: the one that holds `address`, or else the one at `index`. */
struct loaded_object {
    const void *address;
    size_t index;

    uintptr_t start, end;
    char path[PATH_MAX];
};

static int match_object(struct dl_phdr_info *info, size_t size, void *context)
{
    struct loaded_object *object = context;
    const uintptr_t address = (uintptr_t)object->address;

    (void)size;
    object->start = UINTPTR_MAX;
    object->end = 0;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        if (part->p_type != PT_LOAD)
            continue;
        object->start = MIN(object->start, info->dlpi_addr + part->p_vaddr);
        object->end = MAX(object->end, info->dlpi_addr + part->p_vaddr + part->p_memsz);
    }
    if (address ? address < object->start || address >= object->end : object->index-- > 0)
        return false;
    snprintf(object->path, sizeof(object->path), "%s", info->dlpi_name);
    return true;
}

/* RTLD_NEXT does not see a library that a plug-in, such as pyclblast, brought in for itself. */
static void *search_all_objects(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);

    /* The first object is the program, where a symbol may be a stub that leads back to us. */
    for (size_t index = 1; !symbol; index++) {
        struct loaded_object object = { .index = index };
        void *handle;

        if (!dl_iterate_phdr(match_object, &object))
            break;
        handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
        if (handle) {
            symbol = dlsym(handle, name);
            dlclose(handle);
        }
    }
    return symbol;
}

static bool is_named_clblast(const char *path)
{
    return strncmp(basename(path), "libclblast", strlen("libclblast")) == 0;
}

/* CLBlast has no call for its version, but its file's real name ends in it. */
static void read_version(struct clblast *clblast, const char *path)
{
    const char *real = realpath(path, clblast->path);
    const char *suffix = real && is_named_clblast(real) ? strstr(basename(real), ".so.") : NULL;
    const char *version = suffix ? suffix + strlen(".so.") : "";

    if (isdigit((unsigned char)*version) && strchr(version, '.'))
        snprintf(clblast->version, sizeof(clblast->version), "%s", version);
    clblast->is_supported = strverscmp(clblast->version, OLDEST_SUPPORTED) >= 0 &&
                            strverscmp(clblast->version, NEWEST_SUPPORTED) <= 0;
}

/* The handle is never closed, because the wrappers keep pointers into the library. */
static void adopt_library_at(const void *address)
{
    struct loaded_object object = { .address = address };
    const struct clblast *none = NULL;
    struct clblast *clblast;
    void *handle;

    if (!dl_iterate_phdr(match_object, &object))
        return;
    handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
    clblast = handle && !found ? calloc(1, sizeof(*clblast)) : NULL;
    if (!clblast)
        return;
    *clblast = (struct clblast){
        .handle = handle,
        .start = object.start,
        .end = object.end,
        .override = dlsym(handle, "CLBlastOverrideParameters"),
        .queue_info = dlsym(handle, "clGetCommandQueueInfo"),
        .device_info = dlsym(handle, "clGetDeviceInfo"),
    };
    read_version(clblast, object.path);
    clblast->is_supported &= clblast->override != NULL;
    if (!clblast->queue_info || !clblast->device_info ||
        !atomic_compare_exchange_strong(&found, &none, clblast))
        free(clblast);
}

void *clblast_symbol(const char *name)
{
    const struct clblast *clblast = found;
    void *symbol = clblast ? dlsym(clblast->handle, name) : NULL;

    if (!symbol) {
        symbol = search_all_objects(name);
        if (symbol)
            adopt_library_at(symbol);
        dlerror(); /* our failed searches are not the program's errors */
    }
    return symbol;
}

const struct clblast *clblast_found(void)
{
    return found;
}

bool clblast_is_at(const void *address)
{
    if (!found) {
        struct loaded_object object = { .address = address };

        if (dl_iterate_phdr(match_object, &object) && is_named_clblast(object.path))
            adopt_library_at(address);
    }
    return found && clblast_contains(found, address);
}

int clblast_override(cl_device_id device, enum precision precision, const struct kernel_row *row)
{
    const struct clblast *clblast = found;
    const struct values *params = &row->params;
    size_t values[VALUES_MAX];

    if (!clblast->override || strncmp(row->kernel, KERNEL_PREFIX, strlen(KERNEL_PREFIX)) != 0)
        return STATUS_NOT_IMPLEMENTED;
    for (size_t i = 0; i < params->count; i++)
        values[i] = (size_t)params->numbers[i];
    return clblast->override(device, row->kernel + strlen(KERNEL_PREFIX),
                             precision_numbers[precision], params->count, params->names, values);
}

enum precision clblast_precision(int number)
{
    for (enum precision each = PRECISION_HALF; each <= PRECISION_COMPLEX_DOUBLE; each++)
        if (precision_numbers[each] == number)
            return each;
    return PRECISION_ANY;
}
