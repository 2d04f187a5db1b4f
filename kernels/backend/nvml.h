/* What only NVIDIA's management library knows. It is optional. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
    NVML_VERSION_BYTES = 80,
    NVML_MAX_PROCESSES = 256,
};

bool nvml_driver_version(char version[NVML_VERSION_BYTES]);

/* How many processes are computing on the GPU with this UUID; 0 if that cannot be known. */
unsigned nvml_process_count(const char *uuid);

/* For asking again and again. The library stays open. NULL if it does not know the GPU. */
void *nvml_open_device(const char *uuid);

/* Returns how many processes are computing on it, or -1. An id may be that of the thread which
 * opened the GPU. In a container, older drivers give the host's ids, and newer ones leave out the
 * processes outside it. */
int nvml_list_processes(void *device, pid_t ids[NVML_MAX_PROCESSES]);
