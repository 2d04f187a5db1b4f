/* The CLBlast that the program has loaded. We never load it, nor OpenCL, ourselves. */
#pragma once

#include <CL/cl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "tables/calls/row_set.h"
#include "tables/values/precision.h"

/* Those of CLBlast's status codes that we act on. */
enum {
    STATUS_SUCCESS = 0,
    STATUS_NOT_IMPLEMENTED = -1024,
    STATUS_LAST_BAD_ARGUMENT = -1007, /* they start at STATUS_NOT_IMPLEMENTED */
    STATUS_MISSING_PARAMETER = -2047,
    STATUS_TEMPORARY_TOO_SMALL = -2050,
};

#define KERNEL_PREFIX "clblast/"

struct clblast {
    void *handle;
    uintptr_t start, end; /* of its code and data */
    char path[PATH_MAX];  /* its real one, if the version is known */
    char version[32];     /* empty if it is unknown */
    bool is_supported;

    int (*override)(cl_device_id device, const char *kernel, int precision, size_t count,
                    const char *const *names, const size_t *values);
    __typeof__(&clGetCommandQueueInfo) queue_info;
    __typeof__(&clGetDeviceInfo) device_info;
};

/* The real function of that name, or NULL. The library that has it stays loaded from then on.
 * This takes the dynamic loader's lock, so hold none of ours. */
void *clblast_symbol(const char *name);

/* The library in which clblast_symbol first found something, or NULL. */
const struct clblast *clblast_found(void);

static inline bool clblast_contains(const struct clblast *clblast, const void *address)
{
    return (uintptr_t)address >= clblast->start && (uintptr_t)address < clblast->end;
}

/* Whether the code at `address` is CLBlast's, which it finds if need be. */
bool clblast_is_at(const void *address);

/* Makes CLBlast use the row. Returns its status. */
int clblast_override(cl_device_id device, enum precision precision, const struct kernel_row *row);

/* From CLBlast's number for it. PRECISION_ANY if it is none of them. */
enum precision clblast_precision(int number);
