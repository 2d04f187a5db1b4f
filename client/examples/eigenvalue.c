/* A CLBlast program that knows nothing of paramd, for `make demo`. It finds a matrix's largest
 * eigenvalue by power iteration, and says how long a step took. */
#include <clblast_c.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SIZE = 2048,
    STEPS = 100,
};

static float elements[SIZE][SIZE];

static void check(int status)
{
    if (status == 0)
        return;
    fprintf(stderr, "OpenCL error %d. Is a driver installed, such as PoCL?\n", status);
    exit(EXIT_FAILURE);
}

static cl_mem upload(cl_context context, size_t count)
{
    cl_int status;
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(float), elements, &status);

    check(status);
    return buffer;
}

static double milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_mem matrix, vectors[2], result;
    float square = 1;
    double start = 0;

    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            elements[row][column] = 1.0F / (float)(1 + row + column);
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    matrix = upload(context, (size_t)SIZE * SIZE);
    vectors[0] = upload(context, SIZE);
    vectors[1] = upload(context, SIZE);
    result = upload(context, 1);

    for (int step = 0; step <= STEPS; step++) {
        cl_mem x = vectors[step % 2], y = vectors[1 - step % 2];

        check(CLBlastSgemv(CLBlastLayoutColMajor, CLBlastTransposeNo, SIZE, SIZE, 1 / sqrtf(square),
                           matrix, 0, SIZE, x, 0, 1, 0, y, 0, 1, &queue, NULL));
        check(CLBlastSdot(SIZE, result, 0, y, 0, 1, y, 0, 1, &queue, NULL));
        check(
            clEnqueueReadBuffer(queue, result, CL_TRUE, 0, sizeof(square), &square, 0, NULL, NULL));
        if (step == 0) /* it has compiled the kernels */
            start = milliseconds();
    }
    printf("%.3f ms a step; the eigenvalue is %.3f\n", (milliseconds() - start) / STEPS,
           sqrtf(square));
}
