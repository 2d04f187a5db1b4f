#include "kernels/backend/nvml.h"

#include <stdio.h>

#include "kernels/backend/shared_object.h"

struct nvml_process {
    unsigned id;
    unsigned long long memory_bytes;
    unsigned gpu_instance, compute_instance;
};

static struct {
    int (*init)(void);
    int (*shutdown)(void);
    int (*driver_version)(char *version, unsigned size);
    int (*device)(const char *uuid, void **device);
    int (*processes)(void *device, unsigned *count, struct nvml_process *list);
} nvml;

static bool start(void)
{
    static const struct symbol symbols[] = {
        { "nvmlInit_v2", &nvml.init },
        { "nvmlShutdown", &nvml.shutdown },
        { "nvmlSystemGetDriverVersion", &nvml.driver_version },
        { "nvmlDeviceGetHandleByUUID", &nvml.device },
        { "nvmlDeviceGetComputeRunningProcesses_v2", &nvml.processes },
        { 0 },
    };
    struct fault ignored;

    return shared_object_open("libnvidia-ml.so.1", symbols, &ignored) && nvml.init() == 0;
}

bool nvml_driver_version(char version[NVML_VERSION_BYTES])
{
    bool known;

    if (!start())
        return false;
    known = nvml.driver_version(version, NVML_VERSION_BYTES) == 0;
    nvml.shutdown();
    return known;
}

static bool find_device(const char *prefix, const char *uuid, void **device)
{
    char name[64];

    snprintf(name, sizeof(name), "%s-%s", prefix, uuid);
    return nvml.device(name, device) == 0;
}

void *nvml_open_device(const char *uuid)
{
    void *device;

    if (!start())
        return NULL;
    if (find_device("GPU", uuid, &device) || find_device("MIG", uuid, &device))
        return device;
    nvml.shutdown();
    return NULL;
}

unsigned nvml_process_count(const char *uuid)
{
    void *device = nvml_open_device(uuid);
    unsigned count = 0;

    if (!device)
        return 0;
    /* Given no room for the list, the call fails but says how much it needs. */
    nvml.processes(device, &count, NULL);
    nvml.shutdown();
    return count;
}

int nvml_list_processes(void *device, pid_t ids[NVML_MAX_PROCESSES])
{
    struct nvml_process list[NVML_MAX_PROCESSES];
    unsigned count = NVML_MAX_PROCESSES;

    if (nvml.processes(device, &count, list) != 0 || count > NVML_MAX_PROCESSES)
        return -1;
    for (unsigned i = 0; i < count; i++)
        ids[i] = (pid_t)list[i].id;
    return (int)count;
}
