/* NVIDIA's management library. It answers to any name, or only to $FAKE_NVML_DEVICE. One process is
 * computing on its GPU, or else those in the file $FAKE_NVML_PROCESSES that still run. With
 * $FAKE_NVML_OTHER_IDS, it gives them ids from another namespace. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    PAST_ALL_IDS = 1 << 23,
};

struct process {
    unsigned id;
    unsigned long long memory_bytes;
    unsigned gpu_instance, compute_instance;
};

#pragma GCC visibility push(default)
int nvmlInit_v2(void);
int nvmlShutdown(void);
int nvmlSystemGetDriverVersion(char *version, unsigned size);
int nvmlDeviceGetHandleByUUID(const char *uuid, const void **device);
int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, struct process *list);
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

int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, struct process *list)
{
    FILE *file = fopen(getenv("FAKE_NVML_PROCESSES") ?: "", "re");
    const int offset = getenv("FAKE_NVML_OTHER_IDS") ? PAST_ALL_IDS : 0;
    const unsigned room = *count;
    char line[32];

    (void)device;
    *count = !file;
    if (!file)
        return INSUFFICIENT_SIZE;
    while (fgets(line, sizeof(line), file)) {
        const int id = (int)strtol(line, NULL, 10);
        char program[64];

        snprintf(program, sizeof(program), "/proc/%d/exe", id);
        if (access(program, F_OK) == 0 && ++*count <= room)
            list[*count - 1] = (struct process){ .id = (unsigned)(id + offset) };
    }
    fclose(file);
    return *count > room ? INSUFFICIENT_SIZE : 0;
}
