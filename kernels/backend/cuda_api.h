/* The parts of the CUDA Driver API that we call, declared here so that building needs
 * no toolkit. Every function returns 0 or an error number. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tables/base/fault.h"

enum cuda_error {
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_STUB_LIBRARY = 34,
    CUDA_DEVICE_UNAVAILABLE = 46,
    CUDA_NO_DEVICE = 100,
    CUDA_LAUNCH_OUT_OF_RESOURCES = 701,
};

enum cuda_attribute {
    CUDA_MAX_THREADS_PER_BLOCK = 1,
    CUDA_MAX_SHARED_PER_BLOCK = 8,
    CUDA_MULTIPROCESSORS = 16,
    CUDA_INTEGRATED = 18,
    CUDA_MEMORY_KILOHERTZ = 36,
    CUDA_MEMORY_BUS_BITS = 37,
    CUDA_L2_BYTES = 38,
    CUDA_CAPABILITY_MAJOR = 75,
    CUDA_CAPABILITY_MINOR = 76,
};

enum cuda_function_attribute {
    CUDA_MAX_DYNAMIC_SHARED_BYTES = 8,
};

extern struct cuda_api {
    int (*init)(unsigned flags);
    int (*error_name)(int error, const char **name);
    int (*driver_version)(int *version);
    int (*device_count)(int *count);
    int (*device_get)(int *device, int ordinal);
    int (*device_name)(char *name, int size, int device);
    int (*device_attribute)(int *value, enum cuda_attribute attribute, int device);
    int (*device_memory)(size_t *bytes, int device);
    int (*device_uuid)(unsigned char uuid[16], int device); /* or NULL */
    int (*device_pci)(char *address, int size, int device);
    int (*context_retain)(void **context, int device);
    int (*context_set)(void *context);
    int (*synchronize)(void);
    int (*allocate)(uint64_t *address, size_t bytes);
    int (*release)(uint64_t address);
    int (*write)(uint64_t to, const void *from, size_t bytes);
    int (*read)(void *to, uint64_t from, size_t bytes);
    int (*copy)(uint64_t to, uint64_t from, size_t bytes);
    int (*module_load)(void **module, const void *image);
    int (*module_function)(void **function, void *module, const char *name);
    int (*parameter_info)(void *function, size_t index, size_t *offset,
                          size_t *bytes); /* or NULL */
    int (*module_variable)(uint64_t *address, size_t *bytes, void *module,
                           const char *name); /* or NULL */
    int (*function_set)(void *function, enum cuda_function_attribute attribute,
                        int value); /* or NULL */
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  void *stream, void **arguments, void **extra);
    int (*event_create)(void **event, unsigned flags);
    int (*event_record)(void *event, void *stream);
    int (*event_elapsed)(float *ms, void *start, void *end);
} cuda;

/* Opens and initialises the driver. This creates no context. */
int cuda_load(struct fault *fault);

/* As in 12040 for CUDA 12.4. Needs no cuda_load. */
int cuda_driver_version(int *version, struct fault *fault);

const char *cuda_error_name(int error);
