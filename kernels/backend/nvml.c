#include "kernels/backend/nvml.h"

#include <stdio.h>

#include "kernels/backend/shared_object.h"

enum {
    INSUFFICIENT_SIZE = 7,
};

struct nvml_process {
    unsigned id;
    unsigned long long memory_bytes;
    unsigned gpu_instance, compute_instance;
};

typedef int process_lister(void *device, unsigned *count, struct nvml_process *list);

static struct {
    int (*init)(void);
    int (*shutdown)(void);
    int (*driver_version)(char *version, unsigned size);
    int (*device)(const char *uuid, void **device);
    process_lister *computing, *rendering;
} nvml;

static bool start(void)
{
    static const struct symbol symbols[] = {
        { "nvmlInit_v2", &nvml.init },
        { "nvmlShutdown", &nvml.shutdown },
        { "nvmlSystemGetDriverVersion", &nvml.driver_version },
        { "nvmlDeviceGetHandleByUUID", &nvml.device },
        { "nvmlDeviceGetComputeRunningProcesses_v2", &nvml.computing },
        { "nvmlDeviceGetGraphicsRunningProcesses_v2", &nvml.rendering },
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

static bool is_listed(const pid_t *ids, int count, pid_t id)
{
    while (count-- > 0)
        if (ids[count] == id)
            return true;
    return false;
}

/* Returns the new count, as nvml_list_processes does. A process can both compute and render. */
static int add_processes(process_lister *lister, void *device, pid_t *ids, int earlier)
{
    struct nvml_process list[NVML_MAX_PROCESSES];
    unsigned listed = NVML_MAX_PROCESSES;
    const int status = lister(device, &listed, list);
    int count = earlier;

    if (status != 0 && status != INSUFFICIENT_SIZE)
        return -1;
    if (status != 0 || earlier + listed > NVML_MAX_PROCESSES)
        return NVML_MAX_PROCESSES + 1;
    for (unsigned i = 0; i < listed; i++)
        if (!is_listed(ids, earlier, (pid_t)list[i].id))
            ids[count++] = (pid_t)list[i].id;
    return count;
}

int nvml_list_processes(void *device, pid_t ids[NVML_MAX_PROCESSES])
{
    const int computing = add_processes(nvml.computing, device, ids, 0);
    int all;

    if (computing < 0 || computing > NVML_MAX_PROCESSES)
        return computing;
    /* A device that cannot render may refuse the question. */
    all = add_processes(nvml.rendering, device, ids, computing);
    return all < 0 ? computing : all;
}

bool nvml_is_in_use(const char *uuid)
{
    void *device = nvml_open_device(uuid);
    pid_t ids[NVML_MAX_PROCESSES];
    bool is_in_use;

    if (!device)
        return false;
    is_in_use = nvml_list_processes(device, ids) > 0;
    nvml.shutdown();
    return is_in_use;
}
