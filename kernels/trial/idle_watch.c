#include "kernels/trial/idle_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "kernels/backend/nvml.h"

enum {
    PAUSE_MICROSECONDS = 100 * 1000,
    MOST_DOUBTFUL_LOOKS = 3,
    MOST_ENLISTED = 128,
};

enum sighting {
    SIGHTING_FAILED,
    SIGHTING_NOBODY,
    SIGHTING_DOUBTFUL, /* more processes than ours, but one of those may just have ended */
    SIGHTING_STRANGER,
};

/* The processes of ours that have opened the device, in memory that they all share. */
static _Atomic pid_t *enlisted;

void idle_watch_enlist(void)
{
    for (size_t i = 0; enlisted && i < MOST_ENLISTED; i++)
        if (atomic_compare_exchange_strong(&enlisted[i], &(pid_t){ 0 }, getpid()))
            return;
}

/* The daemon gives each worker a process group. */
static int count_enlisted(void)
{
    int count = 0;

    for (size_t i = 0; i < MOST_ENLISTED; i++) {
        const pid_t id = enlisted[i];

        if (id != 0 && getpgid(id) == getpgrp())
            count++;
        else if (id != 0)
            enlisted[i] = 0;
    }
    return count;
}

/* An id is unknown if its thread has ended, or if it is the host's and we are in a container. In a
 * container all ids are unknown, ours too, so there they can only be counted. */
static enum sighting look(void *device)
{
    pid_t ids[NVML_MAX_PROCESSES];
    const int count = nvml_list_processes(device, ids);
    int unknown = 0, may_be_ours;

    if (count < 0)
        return SIGHTING_FAILED;
    if (count > NVML_MAX_PROCESSES)
        return SIGHTING_STRANGER;
    for (int i = 0; i < count; i++) {
        const pid_t group = ids[i] > 0 ? getpgid(ids[i]) : -1;

        if (group >= 0 && group != getpgrp())
            return SIGHTING_STRANGER;
        unknown += group < 0;
    }
    may_be_ours = unknown == count ? count_enlisted() : 0;
    return unknown > may_be_ours ? SIGHTING_DOUBTFUL : SIGHTING_NOBODY;
}

static _Noreturn void watch(const char *uuid, int report, pid_t worker)
{
    void *device = nvml_open_device(uuid);
    enum sighting sighting = device ? look(device) : SIGHTING_FAILED;

    if (write(report, &sighting, sizeof(sighting)) < 0 || sighting != SIGHTING_NOBODY)
        _exit(EXIT_SUCCESS);
    for (int doubts = 0; doubts < MOST_DOUBTFUL_LOOKS &&
                         (sighting == SIGHTING_NOBODY || sighting == SIGHTING_DOUBTFUL);) {
        usleep(PAUSE_MICROSECONDS);
        sighting = look(device);
        doubts = sighting == SIGHTING_DOUBTFUL ? doubts + 1 : 0;
    }
    kill(worker, WORKER_GIVE_WAY_SIGNAL);
    _exit(EXIT_SUCCESS);
}

static enum sighting start_watching(const char *uuid)
{
    void *shared = mmap(NULL, MOST_ENLISTED * sizeof(*enlisted), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    enum sighting first = SIGHTING_FAILED;
    const pid_t worker = getpid();
    int ends[2];

    if (shared == MAP_FAILED || pipe2(ends, O_CLOEXEC) < 0)
        return SIGHTING_FAILED;
    enlisted = shared;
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

int idle_watch_start(const struct device_facts *device, struct fault *fault)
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
