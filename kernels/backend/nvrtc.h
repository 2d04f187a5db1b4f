/* NVIDIA's run-time compiler. Each release builds for only some GPUs, and a node may have several.
 * Its functions return 0 or an error number. */
#pragma once

#include <stddef.h>

#include "tables/base/fault.h"

enum nvrtc_error {
    NVRTC_COMPILATION = 6,
};

struct nvrtc {
    char target[48]; /* the option that names the architecture to build for */

    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*destroy)(void **program);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*log_size)(void *program, size_t *bytes);
    int (*log)(void *program, char *log);

    /* For C++'s names. Both may be NULL. */
    int (*add_name)(void *program, const char *expression);
    int (*lowered_name)(void *program, const char *expression, const char **name);

    /* Machine code or PTX, as suits the target. */
    int (*image_size)(void *program, size_t *bytes);
    int (*image)(void *program, void *image);
};

/* Opens the newest release that makes machine code for a GPU such as "SM9.0". Failing that, it
 * takes one whose PTX the driver can compile for it. Needs no cuda_load. */
int nvrtc_open(struct nvrtc *nvrtc, const char *arch_name, struct fault *fault);

/* For a node that may have no GPU: the newest release, and the newest GPU that it knows. */
int nvrtc_open_any(struct nvrtc *nvrtc, struct fault *fault);
