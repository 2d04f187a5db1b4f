/* A CUDA driver that only lists devices. Put its folder on LD_LIBRARY_PATH. */
#include <stdio.h>

#include "test/support/fakes/devices.h"

enum {
    NO_DEVICE = 100,
    NOT_SUPPORTED = 801,
};

static const json_t *device_at(int index)
{
    return json_array_get(fake_devices("cuda"), (size_t)index);
}

FUNCTION(cuInit, unsigned flags)
{
    return flags == 0 && device_at(0) ? 0 : NO_DEVICE;
}

FUNCTION(cuDriverGetVersion, int *version)
{
    *version = (int)json_integer_value(fake_devices("cuda_version")) ?: 13000;
    return 0;
}

FUNCTION(cuDeviceGetCount, int *count)
{
    *count = (int)json_array_size(fake_devices("cuda"));
    return 0;
}

FUNCTION(cuDeviceGet, int *device, int index)
{
    *device = index;
    return 0;
}

FUNCTION(cuDeviceGetName, char *name, int room, int device)
{
    snprintf(name, (size_t)room, "%s", fake_text(device_at(device), "name"));
    return 0;
}

FUNCTION(cuDeviceGetAttribute, int *value, unsigned attribute, int device)
{
    static const char *const fields[128] = {
        [1] = "work_group", [8] = "local_bytes", [75] = "major", [76] = "minor"
    };

    *value = fake_number(device_at(device), fields[attribute % 128] ?: "");
    return 0;
}

FUNCTION(cuDeviceGetUuid_v2, unsigned char *uuid, int device)
{
    memset(uuid, fake_number(device_at(device), "uuid"), 16);
    return 0;
}

FUNCTION(cuDeviceGetPCIBusId, char *address, int room, int device)
{
    snprintf(address, (size_t)room, "%s", fake_text(device_at(device), "pci"));
    return *address ? 0 : NOT_SUPPORTED;
}

FUNCTION(cuDeviceTotalMem_v2, size_t *bytes, int device)
{
    *bytes = device_at(device) ? (size_t)1 << 30 : 0;
    return 0;
}

static int refuse(void)
{
    return NOT_SUPPORTED;
}

#define REFUSED(name) EXPORT int name(void) __attribute__((alias("refuse")))

REFUSED(cuGetErrorName);
REFUSED(cuGetExportTable); /* the real NVRTC calls it */
REFUSED(cuDevicePrimaryCtxRetain);
REFUSED(cuCtxSetCurrent);
REFUSED(cuCtxSynchronize);
REFUSED(cuMemAlloc_v2);
REFUSED(cuMemFree_v2);
REFUSED(cuMemcpyHtoD_v2);
REFUSED(cuMemcpyDtoH_v2);
REFUSED(cuMemcpyDtoD_v2);
REFUSED(cuModuleLoadData);
REFUSED(cuModuleGetFunction);
REFUSED(cuLaunchKernel);
REFUSED(cuEventCreate);
REFUSED(cuEventRecord);
REFUSED(cuEventElapsedTime);
