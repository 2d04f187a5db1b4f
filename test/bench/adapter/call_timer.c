/* Times SGEMM calls on the host, on the first GPU or else the first device.
 *
 * It prints the device's name and CLBlast's file. Then each line of input, "LAUNCH ROW_MAJOR" and
 * any number of "M N K", is a burst of calls, for which it prints the microseconds per call. If
 * LAUNCH is 0 the kernels are not launched, which leaves out the noise of the driver's queue. */
#include <clblast_c.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MAX_SIDE = 512,
    MAX_CALLS = 1024,
    MAX_PLATFORMS = 16,
};

static __typeof__(&clEnqueueNDRangeKernel) real_launch;
static bool is_launching;
static cl_command_queue queue;
static cl_mem matrices[3];

/* CLBlast's launches come through here, because a program's own symbols come first. */
__attribute__((visibility("default"))) cl_int
clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                       const size_t *global_work_offset, const size_t *global_work_size,
                       const size_t *local_work_size, cl_uint num_events_in_wait_list,
                       const cl_event *event_wait_list, cl_event *event)
{
    if (!is_launching)
        return CL_SUCCESS;
    return real_launch(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                       local_work_size, num_events_in_wait_list, event_wait_list, event);
}

static cl_device_id find_device(cl_device_type type)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_device_id device = NULL;
    cl_uint count = 0;

    clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
            return device;
    return NULL;
}

static double now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double time_burst(char *text)
{
    static size_t sizes[MAX_CALLS][3];
    CLBlastLayout layout;
    size_t count = 0;
    double start, spent;
    int status = 0;

    is_launching = strtol(text, &text, 10);
    layout = strtol(text, &text, 10) ? CLBlastLayoutRowMajor : CLBlastLayoutColMajor;
    for (; *text == ' ' && count < MAX_CALLS; count++)
        for (size_t i = 0; i < 3; i++)
            sizes[count][i] = strtoul(text, &text, 10);

    start = now_us();
    for (size_t i = 0; i < count && status == 0; i++)
        status = CLBlastSgemm(layout, CLBlastTransposeNo, CLBlastTransposeNo, sizes[i][0],
                              sizes[i][1], sizes[i][2], 1, matrices[0], 0, MAX_SIDE, matrices[1], 0,
                              MAX_SIDE, 0, matrices[2], 0, MAX_SIDE, &queue, NULL);
    spent = now_us() - start;
    if (status != 0 || clFinish(queue) != CL_SUCCESS) {
        fprintf(stderr, "call_timer: SGEMM failed with status %d\n", status);
        exit(1);
    }
    return spent / (double)count;
}

int main(void)
{
    static float zeros[MAX_SIDE * MAX_SIDE];
    static char name[256], line[16 * MAX_CALLS];
    cl_device_id device = find_device(CL_DEVICE_TYPE_GPU) ?: find_device(CL_DEVICE_TYPE_ALL);
    cl_context context;
    Dl_info library;

    if (!device || !dladdr(CLBlastClearCache, &library)) {
        fputs("call_timer: there is no OpenCL device\n", stderr);
        return 1;
    }
    real_launch = dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    for (size_t i = 0; i < 3; i++)
        matrices[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(zeros), zeros, NULL);
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(name), name, NULL);

    setlinebuf(stdout);
    printf("%s\n%s\n", name, library.dli_fname);
    while (fgets(line, sizeof(line), stdin))
        printf("%.4f\n", time_burst(line));
    return 0;
}
