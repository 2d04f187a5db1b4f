/* Listing a back end's devices. Probing creates no context, so it takes no device memory. */
#pragma once

#include <CL/cl.h>
#include <jansson.h>

/* Each returns {"devices": [...], "note"?: why some may be missing}. */
json_t *probe_opencl(void);
json_t *probe_cuda(void);

/* The device that probe_opencl lists at `index`, or NULL. */
cl_device_id probe_opencl_device(size_t index);

/* 8-4-4-4-12 in lower case. */
json_t *probe_uuid(const unsigned char bytes[16]);

/* Where the daemon's `device` is in a fresh listing, or -1. Ordinals come last, because they
 * change with the environment. */
int probe_find(json_t *listing, json_t *device, const char *backend);
