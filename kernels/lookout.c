#include "kernels/lookout.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "kernels/backend/nvml.h"
#include "tables/base/map.h"

enum {
    PAUSE_MICROSECONDS = 100 * 1000,
    MOST_DOUBTFUL_LOOKS = 3,
};

enum sighting {
    SIGHTING_FAILED,
    SIGHTING_NOBODY,
    SIGHTING_DOUBTFUL, /* a process that is not there: one of ours that has ended, or a hidden one
                        */
    SIGHTING_STRANGER,
};

/* The daemon gives each worker a process group. `own` has the processes that were seen in it. */
static enum sighting look(void *device, struct map *own)
{
    enum sighting sighting = SIGHTING_NOBODY;
    pid_t ids[NVML_MAX_PROCESSES];
    const int count = nvml_list_processes(device, ids);

    for (int i = 0; i < count; i++) {
        const map_key key = key_add_number(KEY_START, (uint64_t)ids[i]);
        const pid_t group = ids[i] > 0 ? getpgid(ids[i]) : -1;

        if (group == getpgrp())
            map_put(own, key, own);
        else if (group >= 0)
            return SIGHTING_STRANGER;
        else if (!map_get(own, key))
            sighting = SIGHTING_DOUBTFUL;
    }
    return count < 0 ? SIGHTING_FAILED : sighting;
}

static _Noreturn void watch(const char *uuid, int report, pid_t worker)
{
    void *device = nvml_open_device(uuid);
    struct map own = { 0 };
    enum sighting sighting = device ? look(device, &own) : SIGHTING_FAILED;

    if (write(report, &sighting, sizeof(sighting)) < 0 || sighting != SIGHTING_NOBODY)
        _exit(EXIT_SUCCESS);
    for (int doubts = 0; doubts < MOST_DOUBTFUL_LOOKS &&
                         (sighting == SIGHTING_NOBODY || sighting == SIGHTING_DOUBTFUL);) {
        usleep(PAUSE_MICROSECONDS);
        sighting = look(device, &own);
        doubts = sighting == SIGHTING_DOUBTFUL ? doubts + 1 : 0;
    }
    kill(worker, WORKER_GIVE_WAY_SIGNAL);
    _exit(EXIT_SUCCESS);
}

static enum sighting start_watching(const char *uuid)
{
    enum sighting first = SIGHTING_FAILED;
    const pid_t worker = getpid();
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return SIGHTING_FAILED;
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        watch(uuid, ends[1], worker);
    }
    close(ends[1]);
    if (TEMP_FAILURE_RETRY(read(ends[0], &first, sizeof(first))) != sizeof(first))
        first = SIGHTING_FAILED;
    close(ends[0]);
    return first;
}

int lookout_start(const struct device_facts *device, struct fault *fault)
{
    const enum sighting first = device->uuid ? start_watching(device->uuid) : SIGHTING_FAILED;

    if (first == SIGHTING_FAILED)
        return fault_set(fault, FAULT_UNSUPPORTED,
                         "only NVIDIA's management library can tell whether a device is idle, and "
                         "it does not know this one");
    if (first != SIGHTING_NOBODY)
        return fault_set(fault, FAULT_BUSY, "another process is using the device");
    return 0;
}
