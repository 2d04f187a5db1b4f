/* Preloaded, it gives PoCL's device what a GPU in a cluster has. Each variable is optional.
 *
 *   FAKE_NVML_PROCESSES  a file that gets the id of each process that opens the device, which then
 *                        has a UUID too
 *   FAKE_LAUNCHES        a file that gets "NODE TASK PID THREADS" for each launch; TASK is -1
 * outside of a Slurm step FAKE_CLOCK           the device's clock says that a launch took 0.1 ms
 * for each thread, or a quarter of that on the Slurm node of this name */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

enum {
    DEVICE_UUID_KHR = 0x106a,
    UUID_BYTES = 16,
    THREAD_NANOSECONDS = 100 * 1000,
};

static size_t last_threads;

__attribute__((format(printf, 2, 3))) static void append(const char *variable, const char *format,
                                                         ...)
{
    FILE *file = fopen(getenv(variable) ?: "", "ae");
    va_list arguments;

    if (!file)
        return;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

static cl_int answer(const void *bytes, size_t size, size_t room, void *value, size_t *size_out)
{
    if (size_out)
        *size_out = size;
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, size);
    return CL_SUCCESS;
}

EXPORT cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name,
                              size_t param_value_size, void *param_value,
                              size_t *param_value_size_ret)
{
    char text[4096] = "cl_khr_device_uuid ";

    if (!getenv("FAKE_NVML_PROCESSES") ||
        (param_name != DEVICE_UUID_KHR && param_name != CL_DEVICE_EXTENSIONS))
        return NEXT(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                     param_value_size_ret);
    if (param_name == DEVICE_UUID_KHR)
        return answer(text, UUID_BYTES, param_value_size, param_value, param_value_size_ret);
    NEXT(clGetDeviceInfo)
    (device, param_name, sizeof(text) - strlen(text), text + strlen(text), NULL);
    return answer(text, strlen(text) + 1, param_value_size, param_value, param_value_size_ret);
}

EXPORT cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                             cl_command_queue_properties properties,
                                             cl_int *errcode_ret)
{
    static pid_t listed;

    if (listed != getpid())
        append("FAKE_NVML_PROCESSES", "%d\n", listed = getpid());
    return NEXT(clCreateCommandQueue)(context, device, properties, errcode_ret);
}

EXPORT cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel,
                                     cl_uint work_dim, const size_t *global_work_offset,
                                     const size_t *global_work_size, const size_t *local_work_size,
                                     cl_uint num_events_in_wait_list,
                                     const cl_event *event_wait_list, cl_event *event)
{
    last_threads = global_work_size[0];
    append("FAKE_LAUNCHES", "%s %s %d %zu\n", getenv("SLURMD_NODENAME") ?: "-",
           getenv("SLURM_STEP_ID") ? getenv("SLURM_PROCID") : "-1", getpid(), last_threads);
    return NEXT(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}

EXPORT cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
                                      size_t param_value_size, void *param_value,
                                      size_t *param_value_size_ret)
{
    const char *fast_node = getenv("FAKE_CLOCK");
    cl_ulong time = param_name == CL_PROFILING_COMMAND_END ? last_threads * THREAD_NANOSECONDS : 0;

    if (!fast_node)
        return NEXT(clGetEventProfilingInfo)(event, param_name, param_value_size, param_value,
                                             param_value_size_ret);
    if (strcmp(fast_node, getenv("SLURMD_NODENAME") ?: "") == 0)
        time /= 4;
    return answer(&time, sizeof(time), param_value_size, param_value, param_value_size_ret);
}
