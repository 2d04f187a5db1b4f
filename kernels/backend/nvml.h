/* What only NVIDIA's management library knows. It is optional. */
#pragma once

#include <stdbool.h>

enum {
    NVML_VERSION_BYTES = 80,
};

bool nvml_driver_version(char version[NVML_VERSION_BYTES]);

/* How many processes are computing on the GPU with this UUID; 0 if that cannot be known. */
unsigned nvml_process_count(const char *uuid);
