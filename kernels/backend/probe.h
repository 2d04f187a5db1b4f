/* Listing a back end's devices. Probing creates no context, so it takes no device memory. */
#pragma once

#include <CL/cl.h>

#include "proto/worker_device.h"

/* Each fills a zeroed listing, whose devices and text go in the arena. */
void probe_list(enum backend_kind backend, struct worker_listing *listing, struct arena *arena);
void probe_list_opencl(struct worker_listing *listing, struct arena *arena);
void probe_list_cuda(struct worker_listing *listing, struct arena *arena);

/* The device that probe_list_opencl lists at `index`, or NULL. */
cl_device_id probe_opencl_device(size_t index);

/* 8-4-4-4-12 in lower case. */
const char *probe_uuid(const unsigned char bytes[16], struct arena *arena);

/* The back end's present number for one of the daemon's devices, or -1. */
int probe_index(const struct worker_device *device, enum backend_kind backend);

/* Whether the address, which may be NULL, has its domain. Without, two GPUs can have the same. */
bool probe_pci_is_unique(const char *pci);
