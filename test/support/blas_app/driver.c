#include "test/support/blas_app/driver.h"

#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEVICE_BOARD_NAME_AMD = 0x4038,
};

/* An OpenCL object starts with a pointer to its driver's functions, which a pose replaces. */
struct pose {
    cl_icd_dispatch functions;
    cl_api_clGetDeviceInfo real_info;
    char arch[32];
};

_Thread_local char driver_launches[1024];
size_t driver_failing_width;
void (*driver_before_launch)(void);

/* CLBlast's launches come through here, because a program's own symbols come first. */
__attribute__((visibility("default"))) cl_int
clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                       const size_t *global_work_offset, const size_t *global_work_size,
                       const size_t *local_work_size, cl_uint num_events_in_wait_list,
                       const cl_event *event_wait_list, cl_event *event)
{
    const cl_icd_dispatch *driver = *(cl_icd_dispatch **)command_queue;
    const size_t used = strlen(driver_launches);
    char name[64];

    if (driver_before_launch)
        driver_before_launch();
    if (local_work_size[0] == driver_failing_width)
        return CL_OUT_OF_RESOURCES;
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof(name), name, NULL);
    snprintf(driver_launches + used, sizeof(driver_launches) - used, " %s=%zux%zu", name,
             local_work_size[0], work_dim > 1 ? local_work_size[1] : 1);
    return driver->clEnqueueNDRangeKernel(command_queue, kernel, work_dim, global_work_offset,
                                          global_work_size, local_work_size,
                                          num_events_in_wait_list, event_wait_list, event);
}

static cl_int posed_info(cl_device_id device, cl_device_info what, size_t size, void *value,
                         size_t *size_needed)
{
    const struct pose *pose = *(struct pose **)device;
    const char *text;

    if (what == CL_DEVICE_NAME)
        text = pose->arch;
    else if (what == DEVICE_BOARD_NAME_AMD)
        text = "AMD Radeon Graphics";
    else if (what == CL_DEVICE_VENDOR)
        text = "Advanced Micro Devices, Inc.";
    else if (what == CL_DEVICE_EXTENSIONS)
        text = "cl_amd_device_attribute_query";
    else
        return pose->real_info(device, what, size, value, size_needed);
    if (size_needed)
        *size_needed = strlen(text) + 1;
    if (value)
        snprintf(value, size, "%s", text);
    return CL_SUCCESS;
}

void driver_pose_as_radeon(cl_device_id device, const char *arch)
{
    struct pose *pose = malloc(sizeof(*pose));

    pose->functions = **(cl_icd_dispatch **)device;
    pose->real_info = pose->functions.clGetDeviceInfo;
    pose->functions.clGetDeviceInfo = posed_info;
    snprintf(pose->arch, sizeof(pose->arch), "%s", arch);
    *(struct pose **)device = pose;
}
