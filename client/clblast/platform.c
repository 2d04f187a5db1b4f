/* The one OpenCL function that we stand in front of: it gives CLBlast its tokens. */
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <errno.h>

#include "client/clblast/apply.h"
#include "client/clblast/interpose.h"
#include "client/clblast/summary.h"
#include "client/clblast/token.h"

typedef __typeof__(&clGetDeviceInfo) device_info_fn;

static device_info_fn loaders_function;

__attribute__((constructor)) static void find_loader(void)
{
    loaders_function = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    dlerror();
}

/* An OpenCL loader that came after start-up may be private to a plug-in, or be unloaded again. But
 * every object of an installable driver starts with a pointer to the driver's own functions. */
static device_info_fn next_function(cl_device_id device)
{
    return loaders_function ?: (*(const cl_icd_dispatch *const *)device)->clGetDeviceInfo;
}

static void notice_bypass(cl_device_id device, const void *caller)
{
    const int callers_errno = errno;

    if (clblast_is_at(caller)) {
        summary_note_bypass();
        apply_after_bypass(device);
    }
    errno = callers_errno;
}

INTERPOSE("clGetDeviceInfo", wrap_device_info, cl_device_id device, cl_device_info what,
          size_t size, void *value, size_t *size_needed)
{
    const void *caller = __builtin_return_address(0);
    cl_int status;

    if (!device)
        return CL_INVALID_DEVICE;
    status = next_function(device)(device, what, size, value, size_needed);
    if (what != CL_DEVICE_PLATFORM || status != CL_SUCCESS || !value)
        return status;

    if (!selection.is_inside) {
        notice_bypass(device, caller);
    } else if (selection.token && clblast_contains(clblast_found(), caller)) {
        *(cl_platform_id *)value = (cl_platform_id)selection.token;
        selection.was_asked = true;
    }
    return status;
}

EXPORT_AS("clGetDeviceInfo", "OPENCL_1.0", wrap_device_info);
