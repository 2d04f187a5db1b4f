#include "proto/worker_device.h"

static const struct record_field limit_fields[] = {
    RECORD_FIELD(limits, work_group, record_integer, DEFAULT),
    RECORD_FIELD(limits, local_bytes, record_integer, DEFAULT),
};
static const struct record_type limits = RECORD_STRUCT(limits, limit_fields);

static const struct record_field fact_fields[] = {
    RECORD_FIELD(device_facts, name, record_text, REQUIRED),
    RECORD_FIELD(device_facts, vendor, record_text, REQUIRED),
    RECORD_FIELD(device_facts, type, record_device_type, REQUIRED),
    RECORD_FIELD(device_facts, arch, record_text, OPTIONAL),
    RECORD_FIELD(device_facts, driver, record_text, REQUIRED),
    RECORD_FIELD(device_facts, limits, limits, DEFAULT),
    RECORD_FIELD(device_facts, precisions, record_precisions, DEFAULT),
    RECORD_FIELD(device_facts, memory_bytes, record_integer, DEFAULT),
    RECORD_FIELD(device_facts, compute_units, record_integer, DEFAULT),
    RECORD_FIELD(device_facts, cache_bytes, record_integer, DEFAULT),
    RECORD_FIELD(device_facts, memory_bandwidth, record_integer, OPTIONAL),
    RECORD_FIELD(device_facts, uuid, record_text, OPTIONAL),
    RECORD_FIELD(device_facts, pci, record_text, OPTIONAL),
};
static const struct record_type facts = RECORD_STRUCT(device_facts, fact_fields);

static const struct record_field listed_fields[] = {
    RECORD_INLINE(listed_device, facts, facts, REQUIRED),
    RECORD_FIELD(listed_device, index, record_integer, REQUIRED),
};
static const struct record_type listed = RECORD_STRUCT(listed_device, listed_fields);
static const struct record_type listed_list = RECORD_LIST(listed);

static const struct record_field listing_fields[] = {
    RECORD_FIELD(worker_listing, devices, listed_list, REQUIRED),
    RECORD_FIELD(worker_listing, note, record_text, OPTIONAL),
    RECORD_FIELD(worker_listing, libraries, record_json, OPTIONAL),
};
const struct record_type worker_listing_record = RECORD_STRUCT(worker_listing, listing_fields);

static const struct record_field backend_fields[] = {
    RECORD_FIELD(device_backend, index, record_integer, REQUIRED),
    RECORD_FIELD(device_backend, driver, record_text, REQUIRED),
    RECORD_FIELD(device_backend, precisions, record_precisions, DEFAULT),
};
static const struct record_type backend = RECORD_STRUCT(device_backend, backend_fields);

/* The array is written as a map. */
struct backend_map {
    struct device_backend of[BACKEND_COUNT];
};
static const struct record_field backend_map_fields[] = {
    RECORD_FIELD_AS("cuda", backend_map, of[BACKEND_CUDA], backend, OPTIONAL),
    RECORD_FIELD_AS("opencl", backend_map, of[BACKEND_OPENCL], backend, OPTIONAL),
};
static const struct record_type backend_map = RECORD_STRUCT(backend_map, backend_map_fields);

static const struct record_field device_fields[] = {
    RECORD_FIELD(worker_device, id, record_integer, DEFAULT),
    RECORD_FIELD(worker_device, backends, backend_map, REQUIRED),
    RECORD_INLINE(worker_device, facts, facts, REQUIRED),
};
const struct record_type worker_device_record = RECORD_STRUCT(worker_device, device_fields);

const char *worker_device_driver(const struct worker_device *device, const char *backend_name)
{
    const int kind = values_find(backend_names, BACKEND_COUNT, backend_name ?: "");

    return kind < 0 ? NULL : device->backends[kind].driver;
}
