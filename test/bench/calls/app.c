/* A CLBlast program that knows nothing of paramd. It times GEMM and GEMV on the first GPU, or
 * else the first device.
 *
 * Each line of its input is a time in seconds, then calls such as "gemm s row NT 64 512 512". It
 * makes them in turn for that long, and answers with a line: a checksum of the results; the
 * milliseconds for one pass; and, for several calls, each one's when it is waited for. */
#include <clblast_c.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum {
    MAX_CALLS = 64,
    PATTERN_COUNT = 1 << 20,
    CHECKED_COUNT = 16,
};

struct blas_call {
    bool is_gemm, is_double;
    CLBlastLayout layout;
    CLBlastTranspose a, b;
    size_t m, n, k;
};

static cl_context context;
static cl_command_queue queue;

/* A, B and C, in single and in double precision. */
static struct operand {
    cl_mem memory;
    size_t count;
} operands[2][3];

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "app: cannot %s\n", what);
    exit(EXIT_FAILURE);
}

static double seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void open_device(void)
{
    static const cl_device_type types[] = { CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL };
    cl_platform_id platforms[8];
    cl_device_id device = NULL;
    cl_uint count = 0;

    clGetPlatformIDs(8, platforms, &count);
    for (size_t type = 0; type < 2; type++)
        for (cl_uint i = 0; !device && i < MIN(count, 8); i++)
            if (clGetDeviceIDs(platforms[i], types[type], 1, &device, NULL) != CL_SUCCESS)
                device = NULL;
    require(device, "find a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    require(queue, "open the device");
}

static void grow(struct operand *operand, size_t count, bool is_double)
{
    static double doubles[PATTERN_COUNT];
    static float floats[PATTERN_COUNT];
    const size_t size = is_double ? sizeof(double) : sizeof(float);

    if (count <= operand->count)
        return;
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        floats[i] = (float)(doubles[i] = (double)(i * 2654435761U % 1009) / 1009);
    if (operand->memory)
        clReleaseMemObject(operand->memory);
    operand->count = roundup(count, PATTERN_COUNT);
    operand->memory = clCreateBuffer(context, CL_MEM_READ_WRITE, operand->count * size, NULL, NULL);
    for (size_t at = 0; at < operand->count; at += PATTERN_COUNT)
        require(clEnqueueWriteBuffer(queue, operand->memory, CL_TRUE, at * size,
                                     PATTERN_COUNT * size, is_double ? (void *)doubles : floats, 0,
                                     NULL, NULL) == CL_SUCCESS,
                "fill a buffer");
}

static size_t leading(const struct blas_call *call, CLBlastTranspose form, size_t rows,
                      size_t columns)
{
    return (call->layout == CLBlastLayoutRowMajor) != (form == CLBlastTransposeYes) ? columns
                                                                                    : rows;
}

#define GEMM(function)                                                                             \
    function(c->layout, c->a, c->b, c->m, c->n, c->k, 1, of[0].memory, 0,                          \
             leading(c, c->a, c->m, c->k), of[1].memory, 0, leading(c, c->b, c->k, c->n), 0,       \
             of[2].memory, 0, leading(c, CLBlastTransposeNo, c->m, c->n), &queue, NULL)
#define GEMV(function)                                                                             \
    function(c->layout, c->a, c->m, c->n, 1, of[0].memory, 0,                                      \
             leading(c, CLBlastTransposeNo, c->m, c->n), of[1].memory, 0, 1, 0, of[2].memory, 0,   \
             1, &queue, NULL)

static void make(const struct blas_call *c)
{
    const struct operand *of = operands[c->is_double];

    if (c->is_gemm)
        require((c->is_double ? GEMM(CLBlastDgemm) : GEMM(CLBlastSgemm)) == 0, "run GEMM");
    else
        require((c->is_double ? GEMV(CLBlastDgemv) : GEMV(CLBlastSgemv)) == 0, "run GEMV");
}

/* The first call, which may compile. Returns the sum of some results from end to end. */
static double warm_up(const struct blas_call *call)
{
    struct operand *of = operands[call->is_double];
    const size_t vector = call->a == CLBlastTransposeYes ? call->n : call->m;
    const size_t results = call->is_gemm ? call->m * call->n : vector;
    double sum = 0;

    grow(&of[0], call->m * (call->is_gemm ? call->k : call->n), call->is_double);
    grow(&of[1], call->is_gemm ? call->k * call->n : MAX(call->m, call->n), call->is_double);
    grow(&of[2], results, call->is_double);
    make(call);
    for (size_t i = 0; i < CHECKED_COUNT; i++) {
        const size_t size = call->is_double ? sizeof(double) : sizeof(float);
        union {
            double twice;
            float single;
        } value = { 0 };

        clEnqueueReadBuffer(queue, of[2].memory, CL_TRUE,
                            (results - 1) * i / (CHECKED_COUNT - 1) * size, size, &value, 0, NULL,
                            NULL);
        sum += call->is_double ? value.twice : value.single;
    }
    return sum;
}

static double time_passes(const struct blas_call *calls, size_t count, size_t passes)
{
    const double began = seconds();

    for (size_t pass = 0; pass < passes; pass++)
        for (size_t i = 0; i < count; i++)
            make(&calls[i]);
    clFinish(queue);
    return (seconds() - began) / (double)passes;
}

static void answer(const struct blas_call *calls, size_t count, double duration)
{
    double checksum = 0, each[MAX_CALLS] = { 0 };
    size_t passes;

    for (size_t i = 0; i < count; i++)
        checksum += warm_up(&calls[i]);
    passes = 1 + (size_t)(duration / time_passes(calls, count, 1));
    printf("%.9g %.6g", checksum, 1000 * time_passes(calls, count, passes));
    for (size_t pass = 0; count > 1 && pass < passes; pass++)
        for (size_t i = 0; i < count; i++)
            each[i] += time_passes(&calls[i], 1, 1);
    for (size_t i = 0; count > 1 && i < count; i++)
        printf(" %.6g", 1000 * each[i] / (double)passes);
    putchar('\n');
    fflush(stdout);
}

static bool read_call(char **text, struct blas_call *call)
{
    char routine[8], precision, layout[4], forms[3] = "";
    int used = 0;

    if (sscanf(*text, "%7s %c %3s %2s%n", routine, &precision, layout, forms, &used) != 4)
        return false;
    *text += used;
    call->is_gemm = strcmp(routine, "gemm") == 0;
    call->is_double = precision == 'd';
    call->layout = strcmp(layout, "row") == 0 ? CLBlastLayoutRowMajor : CLBlastLayoutColMajor;
    call->a = forms[0] == 'T' ? CLBlastTransposeYes : CLBlastTransposeNo;
    call->b = forms[1] == 'T' ? CLBlastTransposeYes : CLBlastTransposeNo;
    call->m = strtoul(*text, text, 10);
    call->n = strtoul(*text, text, 10);
    call->k = strtoul(*text, text, 10);
    return true;
}

int main(void)
{
    char line[4096];

    open_device();
    while (fgets(line, sizeof(line), stdin)) {
        struct blas_call calls[MAX_CALLS];
        char *text;
        const double duration = strtod(line, &text);
        size_t count = 0;

        while (count < MAX_CALLS && read_call(&text, &calls[count]))
            count++;
        require(count > 0, "read a call");
        answer(calls, count, duration);
    }
    return EXIT_SUCCESS;
}
