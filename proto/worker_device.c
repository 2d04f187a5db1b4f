#include "proto/worker_device.h"

static const struct codec_field limit_fields[] = {
    CODEC_FIELD(limits, work_group, codec_integer, DEFAULT),
    CODEC_FIELD(limits, local_bytes, codec_integer, DEFAULT),
};
static const struct codec limits = CODEC_STRUCT(limits, limit_fields);

static const struct codec_field fact_fields[] = {
    CODEC_FIELD(device_facts, name, codec_text, REQUIRED),
    CODEC_FIELD(device_facts, vendor, codec_text, REQUIRED),
    CODEC_FIELD(device_facts, type, codec_device_type, REQUIRED),
    CODEC_FIELD(device_facts, arch, codec_text, OPTIONAL),
    CODEC_FIELD(device_facts, driver, codec_text, REQUIRED),
    CODEC_FIELD(device_facts, limits, limits, DEFAULT),
    CODEC_FIELD(device_facts, precisions, codec_precisions, DEFAULT),
    CODEC_FIELD(device_facts, memory_bytes, codec_integer, DEFAULT),
    CODEC_FIELD(device_facts, compute_units, codec_integer, DEFAULT),
    CODEC_FIELD(device_facts, cache_bytes, codec_integer, DEFAULT),
    CODEC_FIELD(device_facts, memory_bandwidth, codec_integer, OPTIONAL),
    CODEC_FIELD(device_facts, uuid, codec_text, OPTIONAL),
    CODEC_FIELD(device_facts, pci, codec_text, OPTIONAL),
};
static const struct codec facts = CODEC_STRUCT(device_facts, fact_fields);

static const struct codec_field listed_fields[] = {
    CODEC_INLINE(listed_device, facts, facts, REQUIRED),
    CODEC_FIELD(listed_device, index, codec_integer, REQUIRED),
};
static const struct codec listed = CODEC_STRUCT(listed_device, listed_fields);
static const struct codec listed_list = CODEC_LIST(listed);

static const struct codec_field listing_fields[] = {
    CODEC_FIELD(worker_listing, devices, listed_list, REQUIRED),
    CODEC_FIELD(worker_listing, note, codec_text, OPTIONAL),
    CODEC_FIELD(worker_listing, libraries, codec_json, OPTIONAL),
};
const struct codec worker_listing_codec = CODEC_STRUCT(worker_listing, listing_fields);

static const struct codec_field backend_fields[] = {
    CODEC_FIELD(device_backend, index, codec_integer, REQUIRED),
    CODEC_FIELD(device_backend, driver, codec_text, REQUIRED),
    CODEC_FIELD(device_backend, precisions, codec_precisions, DEFAULT),
};
static const struct codec backend = CODEC_STRUCT(device_backend, backend_fields);

/* The array is written as a map. */
struct backend_map {
    struct device_backend of[BACKEND_COUNT];
};
static const struct codec_field backend_map_fields[] = {
    CODEC_FIELD_AS("cuda", backend_map, of[BACKEND_CUDA], backend, OPTIONAL),
    CODEC_FIELD_AS("opencl", backend_map, of[BACKEND_OPENCL], backend, OPTIONAL),
};
static const struct codec backend_map = CODEC_STRUCT(backend_map, backend_map_fields);

static const struct codec_field device_fields[] = {
    CODEC_FIELD(worker_device, id, codec_integer, DEFAULT),
    CODEC_FIELD(worker_device, backends, backend_map, REQUIRED),
    CODEC_INLINE(worker_device, facts, facts, REQUIRED),
};
const struct codec worker_device_codec = CODEC_STRUCT(worker_device, device_fields);

const char *worker_device_driver(const struct worker_device *device, const char *backend_name)
{
    const int kind = values_find(backend_names, BACKEND_COUNT, backend_name ?: "");

    return kind < 0 ? NULL : device->backends[kind].driver;
}
