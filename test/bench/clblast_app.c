/* An ordinary CLBlast program, which knows nothing of paramd. It prints its routine's rate, by the
 * host's clock around a finished queue. */
#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    RUNS = 21,
};

static cl_context context;
static cl_command_queue queue;

static void check(int status, const char *what)
{
    if (status == 0)
        return;
    fprintf(stderr, "clblast_app: %s: status %d\n", what, status);
    exit(1);
}

static void open_device(cl_device_type type)
{
    cl_platform_id platforms[16];
    cl_device_id device = NULL;
    cl_uint count;
    cl_int status;

    check(clGetPlatformIDs(16, platforms, &count), "platforms");
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], type, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "device");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "queue");
}

static cl_mem random_buffer(size_t count)
{
    float *values = calloc(count, sizeof(*values));
    cl_int status;
    cl_mem buffer;

    check(!values, "memory");
    for (size_t i = 0; i < count; i++)
        values[i] = (float)mrand48() * 0x1p-31F;
    buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(*values), values, &status);
    check(status, "buffer");
    free(values);
    return buffer;
}

static int dot(size_t n, cl_mem a, cl_mem b, cl_mem c)
{
    return CLBlastSdot(n, c, 0, a, 0, 1, b, 0, 1, &queue, NULL);
}

static int gemv(size_t n, cl_mem a, cl_mem b, cl_mem c)
{
    return CLBlastSgemv(CLBlastLayoutColMajor, CLBlastTransposeNo, n, n, 0.75F, a, 0, n, b, 0, 1,
                        -0.5F, c, 0, 1, &queue, NULL);
}

static int gemm(size_t n, cl_mem a, cl_mem b, cl_mem c)
{
    return CLBlastSgemm(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeYes, n, n, n,
                        0.75F, a, 0, n, b, 0, n, -0.5F, c, 0, n, &queue, NULL);
}

static double seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The first run compiles; the median does not see it. */
static double median_seconds(int (*routine)(size_t, cl_mem, cl_mem, cl_mem), size_t n,
                             size_t a_count, size_t b_count, size_t c_count)
{
    cl_mem a = random_buffer(a_count), b = random_buffer(b_count), c = random_buffer(c_count);
    double times[RUNS];

    for (int i = 0; i < RUNS; i++) {
        const double start = seconds();

        check(routine(n, a, b, c), "the routine");
        check(clFinish(queue), "the queue");
        times[i] = seconds() - start;
    }
    qsort(times, RUNS, sizeof(*times), by_value);
    return times[RUNS / 2];
}

int main(int argc, char **argv)
{
    const size_t n = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;
    const double size = (double)n;

    if (n == 0) {
        fputs("usage: clblast_app gpu|cpu dot|gemv|gemm SIZE\n", stderr);
        return 2;
    }
    open_device(strcmp(argv[1], "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    if (strcmp(argv[2], "dot") == 0)
        printf("%.2f GB/s\n", 8e-9 * size / median_seconds(dot, n, n, n, 1));
    else if (strcmp(argv[2], "gemv") == 0)
        printf("%.2f GB/s\n", 4e-9 * size * size / median_seconds(gemv, n, n * n, n, n));
    else
        printf("%.2f GFLOP/s\n",
               2e-9 * size * size * size / median_seconds(gemm, n, n * n, n * n, n * n));
    return 0;
}
