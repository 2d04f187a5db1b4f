/* What OpenCL and CUDA have in common. A process opens one device, for the rest of its life. */
#pragma once

#include <stdint.h>

#include "kernels/base/failure.h"
#include "proto/worker_device.h"

/* Device memory. Kernels see `bytes` of it, with a guard zone on either side. */
struct memory {
    size_t bytes, guard;
    void *whole, *inner; /* OpenCL */
    uint64_t address;    /* CUDA */
};

struct argument {
    _Alignas(16) unsigned char value[16];
    size_t size;
    const struct memory *memory; /* NULL for a scalar */
    bool is_local;               /* it is `size` bytes of OpenCL's __local memory */
};

struct program_text {
    const char *source, *options;
    const char *const *folders; /* for includes, after those in the options; ends with NULL */

    /* The kernels and, after an &, the variables that launches will name; ends with NULL. */
    const char *const *names;
};

struct kernel_launch {
    void *program;
    struct argument arguments[RUN_SPEC_MAX_ARGUMENTS];
    size_t argument_count;
    const char *entry;
    size_t grid[RUN_SPEC_DIMENSIONS], block[RUN_SPEC_DIMENSIONS];

    /* Only for CUDA. Each symbol is filled from its memory before the clock starts. */
    size_t shared_bytes, symbol_count;
    struct device_symbol {
        const char *name;
        const struct memory *memory;
    } symbols[RUN_SPEC_MAX_BUFFERS];
};

/* Offsets count from the start of the first guard zone. */
struct backend {
    /* `device` must last as long as the process uses the back end. With NULL it can only build,
     * for any device of the back end's. */
    int (*open)(const struct worker_device *device, struct failure *failure);

    /* The caller has set the sizes. Releasing twice is harmless. */
    int (*allocate)(struct memory *memory, struct failure *failure);
    void (*release)(struct memory *memory);
    int (*write)(const struct memory *memory, size_t offset, const void *from, size_t bytes,
                 struct failure *failure);
    int (*read)(const struct memory *memory, size_t offset, void *to, size_t bytes,
                struct failure *failure);
    /* Between two of the same size. It may return before the copy is done. */
    int (*copy)(const struct memory *to, const struct memory *from, struct failure *failure);

    /* Building is faster once another of the job's processes has built the same. */
    int (*build)(const struct program_text *text, void **program, struct failure *failure);
    /* Makes the launches in order, waits, and gives their time on the device's own clock. */
    int (*run)(const struct kernel_launch *launches, size_t count, double *ms,
               struct failure *failure);
};

extern const struct backend backend_opencl, backend_cuda;

static inline const struct backend *backend_of(enum backend_kind kind)
{
    return kind == BACKEND_CUDA ? &backend_cuda : &backend_opencl;
}

static inline size_t memory_extent(const struct memory *memory)
{
    return memory->bytes + 2 * memory->guard;
}
