/* What only NVIDIA's management library knows. It is optional. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
    NVML_VERSION_BYTES = 80,
    NVML_MAX_PROCESSES = 256,
};

bool nvml_driver_version(char version[NVML_VERSION_BYTES]);

/* Whether a process computes or renders on the GPU with this UUID; false if that is unknown. */
bool nvml_is_in_use(const char *uuid);

/* For asking again and again. The library stays open. NULL if it does not know the GPU. */
void *nvml_open_device(const char *uuid);

/* Returns how many processes compute or render on it, or -1. Above NVML_MAX_PROCESSES, it gives no
 * ids. An id may be that of the thread which opened the GPU. In a container, older drivers give the
 * host's ids, and newer ones leave out the processes outside it. */
int nvml_list_processes(void *device, pid_t ids[NVML_MAX_PROCESSES]);
