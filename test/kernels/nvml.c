/* NVIDIA's management library, for a GPU on which one process is computing. It answers to any
 * name, or only to $FAKE_NVML_DEVICE. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
};

#pragma GCC visibility push(default)
int nvmlInit_v2(void);
int nvmlShutdown(void);
int nvmlSystemGetDriverVersion(char *version, unsigned size);
int nvmlDeviceGetHandleByUUID(const char *uuid, const void **device);
int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, void *list);
#pragma GCC visibility pop

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlShutdown(void)
{
    return 0;
}

int nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    snprintf(version, size, "580.1");
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const void **device)
{
    *device = uuid;
    return strcmp(uuid, getenv("FAKE_NVML_DEVICE") ?: uuid) == 0 ? 0 : NOT_FOUND;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, void *list)
{
    (void)device;
    (void)list;
    *count = 1;
    return INSUFFICIENT_SIZE;
}
