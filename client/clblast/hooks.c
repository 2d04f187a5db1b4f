/* The OpenCL calls that we stand in front of when preloaded.
 *
 * Making a queue is the earliest moment that names a device, and leaves the program free to make
 * overrides of its own afterwards. If CLBlast is loaded only later, the first thing that each of
 * its routines does is to ask about the queue. */
#include <dlfcn.h>

#include "client/clblast/apply.h"
#include "client/clblast/dispatch.h"

#define HOOK __attribute__((visibility("default")))

/* RTLD_NEXT does not see an OpenCL that a plug-in brought in for itself. */
#define NEXT(function, object)                                                                     \
    ((__typeof__(&(function)))(dlsym(RTLD_NEXT, #function) ?: (void *)driver_of(object)->function))

/* OpenCL 2.0, and so not in the 1.2 headers. */
HOOK cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                         const cl_ulong *properties,
                                                         cl_int *errcode_ret);

static cl_command_queue refuse_context(cl_int *error)
{
    if (error)
        *error = CL_INVALID_CONTEXT;
    return NULL;
}

static cl_command_queue adopt(cl_command_queue queue, cl_device_id device)
{
    if (queue)
        apply_once(device);
    return queue;
}

HOOK cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                           cl_command_queue_properties properties,
                                           cl_int *errcode_ret)
{
    if (!context)
        return refuse_context(errcode_ret);
    return adopt(NEXT(clCreateCommandQueue, context)(context, device, properties, errcode_ret),
                 device);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_ulong *properties, cl_int *errcode_ret)
{
    if (!context)
        return refuse_context(errcode_ret);
    return adopt(
        NEXT(clCreateCommandQueueWithProperties, context)(context, device, properties, errcode_ret),
        device);
}

HOOK cl_int clGetCommandQueueInfo(cl_command_queue command_queue, cl_command_queue_info param_name,
                                  size_t param_value_size, void *param_value,
                                  size_t *param_value_size_ret)
{
    cl_api_clGetCommandQueueInfo next;
    cl_device_id device;

    if (!command_queue)
        return CL_INVALID_COMMAND_QUEUE;
    next = NEXT(clGetCommandQueueInfo, command_queue);
    if (next(command_queue, CL_QUEUE_DEVICE, sizeof(device), &device, NULL) == CL_SUCCESS)
        apply_once(device);
    return next(command_queue, param_name, param_value_size, param_value, param_value_size_ret);
}
