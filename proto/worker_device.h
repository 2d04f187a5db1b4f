/* Devices: as `paramd-worker probe BACKEND` lists them, and as the daemon names one in an order. */
#pragma once

#include "proto/worker.h"
#include "tables/description/constraints.h"
#include "tables/description/run_spec.h"
#include "tables/device/names.h"

/* What a driver says of a device. */
struct device_facts {
    const char *name, *vendor, *driver;
    enum device_type type;
    const char *arch, *uuid, *pci; /* each may be NULL; AMD's address lacks the PCI domain */
    struct limits limits;
    unsigned precisions;
    int64_t memory_bytes, cache_bytes, compute_units;
    int64_t memory_bandwidth; /* in bytes a second, or 0 if it is not known */
};

struct listed_device {
    struct device_facts facts;
    int64_t index; /* the back end's own number for it */
};

/* The probe's result. */
struct worker_listing {
    CODEC_LIST_OF(struct listed_device) devices;
    const char *note;  /* why some may be missing, or NULL */
    json_t *libraries; /* a map from each installed library to its version, or NULL */
};
CODEC_DECLARE(worker_listing);

/* An installed device, as the `devices` method shows it too. */
struct worker_device {
    int64_t id;
    struct device_facts facts;
    struct device_backend {
        int64_t index;
        const char *driver; /* NULL if this back end does not list the device */
        unsigned precisions;
    } backends[BACKEND_COUNT];
};
CODEC_DECLARE(worker_device);

static inline bool worker_device_has(const struct worker_device *device, enum backend_kind backend)
{
    return device->backends[backend].driver != NULL;
}

/* The version of the driver behind the back end of this name. NULL if the device has none. */
const char *worker_device_driver(const struct worker_device *device, const char *backend_name);
