#include "kernels/backend/probe.h"

#include <stdio.h>
#include <string.h>

const char *probe_uuid(const unsigned char bytes[16], struct arena *arena)
{
    char text[37], *at = text;

    for (int i = 0; i < 16; i++)
        at += sprintf(at, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
    return arena_string(arena, text);
}

void probe_list(enum backend_kind backend, struct worker_listing *listing, struct arena *arena)
{
    if (backend == BACKEND_CUDA)
        probe_list_cuda(listing, arena);
    else
        probe_list_opencl(listing, arena);
}

bool probe_pci_is_unique(const char *pci)
{
    return pci && strchr(pci, ':') != strrchr(pci, ':');
}

/* Ordinals come last, because they change with the environment. */
static bool is_same(const struct listed_device *listed, const struct worker_device *device,
                    enum backend_kind backend)
{
    const struct device_facts *seen = &listed->facts, *wanted = &device->facts;

    if (seen->uuid && wanted->uuid)
        return strcmp(seen->uuid, wanted->uuid) == 0;
    if (probe_pci_is_unique(seen->pci) && probe_pci_is_unique(wanted->pci))
        return strcmp(seen->pci, wanted->pci) == 0;
    return strcmp(seen->name, wanted->name) == 0 && worker_device_has(device, backend) &&
           listed->index == device->backends[backend].index;
}

int probe_index(const struct worker_device *device, enum backend_kind backend)
{
    struct worker_listing listing = { 0 };
    struct arena arena = { 0 };
    int index = -1;

    probe_list(backend, &listing, &arena);
    for (size_t i = 0; i < listing.devices.count && index < 0; i++)
        if (is_same(&listing.devices.items[i], device, backend))
            index = (int)listing.devices.items[i].index;
    arena_free(&arena);
    return index;
}
