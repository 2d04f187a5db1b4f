/* An OpenCL program that knows nothing of paramd. It runs CLBlast's SAXPY, and prints the size of
 * the work-group that CLBlast launched and whether the result is right.
 *
 * Usage: saxpy_app classic|properties early|late|never [libparamd-clblast.so.1]
 * The words say how it makes its queue, when it loads CLBlast, and whether it calls paramd. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    COUNT = 8192,
};

cl_command_queue clCreateCommandQueueWithProperties(cl_context, cl_device_id, const cl_ulong *,
                                                    cl_int *);

typedef int saxpy_fn(size_t n, float alpha, cl_mem x, size_t x_offset, size_t x_step, cl_mem y,
                     size_t y_offset, size_t y_step, cl_command_queue *queue, cl_event *event);

/* CLBlast's launches come through here, as a program's own symbols come first. */
__attribute__((visibility("default"))) cl_int
clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                       const size_t *global_work_offset, const size_t *global_work_size,
                       const size_t *local_work_size, cl_uint num_events_in_wait_list,
                       const cl_event *event_wait_list, cl_event *event)
{
    __typeof__(&clEnqueueNDRangeKernel) next = dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");

    printf("group %zu\n", local_work_size[0]);
    return next(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                local_work_size, num_events_in_wait_list, event_wait_list, event);
}

static bool run_saxpy(cl_context context, cl_command_queue queue)
{
    static float x[COUNT], y[COUNT];
    saxpy_fn *saxpy = dlsym(dlopen("libclblast.so.1", RTLD_NOW), "CLBlastSaxpy");
    cl_mem on_device[2];
    bool is_right;

    for (int i = 0; i < COUNT; i++)
        x[i] = y[i] = (float)i;
    on_device[0] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(x), x, NULL);
    on_device[1] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(y), y, NULL);
    is_right = saxpy(COUNT, 2, on_device[0], 0, 1, on_device[1], 0, 1, &queue, NULL) == 0;
    clEnqueueReadBuffer(queue, on_device[1], CL_TRUE, 0, sizeof(y), y, 0, NULL, NULL);
    for (int i = 0; i < COUNT; i++)
        is_right &= y[i] == 3 * (float)i;
    return is_right;
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_command_queue queue;
    cl_device_id device;
    cl_context context;

    if (argc < 3 || clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
        return 2;
    if (strcmp(argv[2], "early") == 0)
        dlopen("libclblast.so.1", RTLD_NOW);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = strcmp(argv[1], "classic") == 0
                ? clCreateCommandQueue(context, device, 0, NULL)
                : clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    if (argc > 3) {
        int (*apply)(cl_device_id) = dlsym(dlopen(argv[3], RTLD_NOW), "paramd_clblast_apply");

        printf("applied %d\n", apply(device));
    }
    if (strcmp(argv[2], "never") == 0)
        puts(queue && !dlopen("libclblast.so.1", RTLD_NOW | RTLD_NOLOAD) ? "right" : "wrong");
    else
        puts(run_saxpy(context, queue) ? "right" : "wrong");
    return 0;
}
