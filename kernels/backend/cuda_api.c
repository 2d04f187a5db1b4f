#include "kernels/backend/cuda_api.h"

#include <dlfcn.h>

#include "kernels/backend/shared_object.h"

struct cuda_api cuda;

/* The names without _v2 are entry points for programs from before CUDA 3.2. */
static const struct symbol driver_symbols[] = {
    { "cuInit", &cuda.init },
    { "cuGetErrorName", &cuda.error_name },
    { "cuDriverGetVersion", &cuda.driver_version },
    { "cuDeviceGetCount", &cuda.device_count },
    { "cuDeviceGet", &cuda.device_get },
    { "cuDeviceGetName", &cuda.device_name },
    { "cuDeviceGetAttribute", &cuda.device_attribute },
    { "cuDeviceTotalMem_v2", &cuda.device_memory },
    { "cuDeviceGetPCIBusId", &cuda.device_pci },
    { "cuDevicePrimaryCtxRetain", &cuda.context_retain },
    { "cuCtxSetCurrent", &cuda.context_set },
    { "cuCtxSynchronize", &cuda.synchronize },
    { "cuMemAlloc_v2", &cuda.allocate },
    { "cuMemFree_v2", &cuda.release },
    { "cuMemcpyHtoD_v2", &cuda.write },
    { "cuMemcpyDtoH_v2", &cuda.read },
    { "cuMemcpyDtoD_v2", &cuda.copy },
    { "cuModuleLoadData", &cuda.module_load },
    { "cuModuleGetFunction", &cuda.module_function },
    { "cuLaunchKernel", &cuda.launch },
    { "cuEventCreate", &cuda.event_create },
    { "cuEventRecord", &cuda.event_record },
    { "cuEventElapsedTime", &cuda.event_elapsed },
    { 0 },
};

static int open_driver(struct fault *fault)
{
    void *handle = shared_object_open("libcuda.so.1", driver_symbols, fault);

    if (!handle)
        return fault_wrap(fault, "no CUDA driver");
    cuda.parameter_info = dlsym(handle, "cuFuncGetParamInfo");
    cuda.module_variable = dlsym(handle, "cuModuleGetGlobal_v2");
    cuda.function_set = dlsym(handle, "cuFuncSetAttribute");
    /* Only the first tells the slices of a GPU apart, but it came with CUDA 11.4. */
    cuda.device_uuid = dlsym(handle, "cuDeviceGetUuid_v2") ?: dlsym(handle, "cuDeviceGetUuid");
    return 0;
}

int cuda_load(struct fault *fault)
{
    int error;

    if (open_driver(fault) < 0)
        return -1;
    error = cuda.init(0);
    if (error == CUDA_STUB_LIBRARY)
        return fault_set(fault, FAULT_UNSUPPORTED,
                         "libcuda.so.1 is the toolkit's stub, not NVIDIA's driver");
    if (error == CUDA_NO_DEVICE)
        return fault_set(fault, FAULT_UNSUPPORTED,
                         "the CUDA driver sees no device; is CUDA_VISIBLE_DEVICES set?");
    if (error)
        return fault_set(fault, FAULT_UNSUPPORTED, "the CUDA driver does not start: %s (%d)",
                         cuda_error_name(error), error);
    return 0;
}

int cuda_driver_version(int *version, struct fault *fault)
{
    *version = 0;
    if (open_driver(fault) < 0)
        return -1;
    cuda.driver_version(version);
    return 0;
}

const char *cuda_error_name(int error)
{
    const char *name = NULL;

    cuda.error_name(error, &name);
    return name ?: "unknown error";
}
