#include "daemon/jobs/hardware.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/log.h"
#include "tables/base/document.h"

struct device_list {
    struct worker_device *items;
    size_t count;
};

/* The slices of a partitioned GPU share its PCI address, so a UUID settles it if both have one. */
static bool is_same_device(const struct device_facts *a, const struct device_facts *b)
{
    if (a->uuid && b->uuid)
        return strcmp(a->uuid, b->uuid) == 0;
    return a->pci && b->pci && strcmp(a->pci, b->pci) == 0;
}

/* A row must fit whichever back end the application uses. */
static void take_lower(int64_t *limit, int64_t other)
{
    if (other > 0 && other < *limit)
        *limit = other;
}

static void merge_facts(struct device_facts *facts, const struct device_facts *other)
{
    take_lower(&facts->limits.work_group, other->limits.work_group);
    take_lower(&facts->limits.local_bytes, other->limits.local_bytes);
    facts->arch = facts->arch ?: other->arch;
    facts->uuid = facts->uuid ?: other->uuid;
    facts->pci = facts->pci ?: other->pci;
}

static struct worker_device *find_or_add(struct device_list *devices,
                                         const struct device_facts *facts,
                                         enum backend_kind backend)
{
    for (size_t i = 0; i < devices->count; i++)
        if (is_same_device(&devices->items[i].facts, facts) &&
            !worker_device_has(&devices->items[i], backend))
            return &devices->items[i];
    devices->items = memory_grow(devices->items, devices->count, sizeof(*devices->items));
    devices->items[devices->count] = (struct worker_device){ .facts = *facts };
    return &devices->items[devices->count++];
}

static void add_devices(struct device_list *devices, const struct backend_report *report)
{
    for (size_t i = 0; i < report->listing.devices.count; i++) {
        const struct listed_device *listed = &report->listing.devices.items[i];
        struct worker_device *device = find_or_add(devices, &listed->facts, report->backend);

        merge_facts(&device->facts, &listed->facts);
        device->backends[report->backend] =
            (struct device_backend){ listed->index, listed->facts.driver,
                                     listed->facts.precisions };
    }
}

static json_t *number_devices(struct device_list *devices)
{
    static const enum device_type order[] = { DEVICE_GPU, DEVICE_ACCELERATOR, DEVICE_CPU };
    json_t *numbered = json_array();

    for (size_t rank = 0; rank < COUNT_OF(order); rank++) {
        for (size_t i = 0; i < devices->count; i++) {
            struct worker_device *device = &devices->items[i];

            if (device->facts.type != order[rank])
                continue;
            device->id = (int64_t)json_array_size(numbered);
            json_array_append_new(numbered, worker_device_encode(device));
        }
    }
    return numbered;
}

static json_t *describe_backend(const struct backend_report *report)
{
    const size_t count = report->listing.devices.count;
    const char *state = count > 0 ? "ok" : "none";

    return json_pack("{ss sI ss*}", "state", report->failure ?: state, "devices", (json_int_t)count,
                     "note", report->listing.note);
}

json_t *hardware_merge(const struct backend_report *reports, size_t count)
{
    json_t *backends = json_object(), *libraries = json_object(), *numbered;
    struct device_list devices = { 0 };

    for (const struct backend_report *report = reports; report < reports + count; report++) {
        add_devices(&devices, report);
        json_object_update(libraries, report->listing.libraries);
        json_object_set_new(backends, backend_names[report->backend], describe_backend(report));
    }
    numbered = number_devices(&devices);
    free(devices.items);
    return json_pack("{so so so}", "devices", numbered, "backends", backends, "libraries",
                     libraries);
}

void hardware_log(const json_t *hardware)
{
    const char *backend;
    json_t *each;
    size_t i;

    json_array_foreach(json_object_get(hardware, "devices"), i, each)
        log_line(LOG_INFO, "device %zu: %s", i, document_text(each, "name"));
    json_object_foreach(json_object_get(hardware, "backends"), backend, each)
        if (document_text(each, "note"))
            log_line(LOG_NOTICE, "%s: %s", backend, document_text(each, "note"));
}
