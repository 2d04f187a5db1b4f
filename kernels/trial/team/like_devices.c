#include "kernels/trial/team/like_devices.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/backend/probe.h"

enum {
    PROBE_SECONDS = 60,
};

static map_key model_key(const struct device_facts *facts)
{
    struct identity identity;

    identity_rename(&identity, facts->name);
    return identity.name_key;
}

static void pick(const struct worker_device *model, enum backend_kind backend, size_t turn,
                 struct like_device *picked)
{
    const int own_index = probe_index(model, backend);
    struct worker_listing listing = { 0 };
    const struct listed_device *device;
    struct arena arena = { 0 };
    size_t first = 0;

    probe_list(backend, &listing, &arena);
    for (size_t i = 0; i < listing.devices.count; i++) {
        if (model_key(&listing.devices.items[i].facts) != model_key(&model->facts))
            continue;
        if (listing.devices.items[i].index == own_index)
            first = picked->count;
        listing.devices.items[picked->count++] = listing.devices.items[i];
    }
    if (picked->count > 0) {
        device = &listing.devices.items[(first + turn) % picked->count];
        picked->index = device->index;
        snprintf(picked->uuid, sizeof(picked->uuid), "%s", device->facts.uuid ?: "");
        snprintf(picked->pci, sizeof(picked->pci), "%s", device->facts.pci ?: "");
    }
    arena_free(&arena);
}

int like_devices_pick(const struct worker_device *model, enum backend_kind backend, size_t turn,
                      struct like_device *picked, struct fault *fault)
{
    struct like_device *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int status = -1;
    pid_t pid;

    if (shared == MAP_FAILED)
        return fault_set(fault, FAULT_SYSTEM, "cannot list the devices: %m");
    pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        alarm(PROBE_SECONDS);
        pick(model, backend, turn, shared);
        _exit(0);
    }
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    *picked = *shared;
    munmap(shared, sizeof(*shared));
    if (status != 0)
        return fault_set(fault, FAULT_SYSTEM, "the driver did not list its devices");
    if (picked->count == 0)
        return fault_set(fault, FAULT_UNKNOWN_DEVICE, "it has no %s", model->facts.name);
    return 0;
}
