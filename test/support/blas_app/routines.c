#include "test/support/blas_app/routines.h"

#include <stdlib.h>
#include <string.h>

#include "test/support/blas_app/cpp_api.h"

#define COLUMN CLBlastLayoutColMajor
#define PLAIN CLBlastTransposeNo

enum {
    ALPHA = 2,
    BETA = 3,
};

struct array {
    size_t count;
    float *before;
    cl_mem buffer;
};

static struct array new_array(const struct target *target, size_t count, unsigned seed)
{
    struct array array = { count, calloc(count, sizeof(float)), NULL };

    for (size_t i = 0; i < count; i++)
        array.before[i] = (float)(rand_r(&seed) % 9 - 4);
    array.buffer = clCreateBuffer(target->context, CL_MEM_COPY_HOST_PTR, count * sizeof(float),
                                  array.before, NULL);
    return array;
}

static void free_array(struct array *array)
{
    clReleaseMemObject(array->buffer);
    free(array->before);
}

/* The caller has turned `before` into what the buffer should now hold. */
static int compare(const struct target *target, const struct array *array)
{
    float *after = calloc(array->count, sizeof(float));
    int r = clEnqueueReadBuffer(target->queue, array->buffer, CL_TRUE, 0,
                                array->count * sizeof(float), after, 0, NULL, NULL);

    for (size_t i = 0; r == 0 && i < array->count; i++)
        if (after[i] != array->before[i])
            r = RESULT_WRONG;
    free(after);
    return r;
}

int run_axpy(struct target *target, size_t n)
{
    struct array x = new_array(target, n, 1), y = new_array(target, n, 2);
    int r = (target->uses_cpp ? cpp_saxpy : CLBlastSaxpy)(n, ALPHA, x.buffer, 0, 1, y.buffer, 0, 1,
                                                          &target->queue, NULL);

    for (size_t i = 0; i < n; i++)
        y.before[i] += ALPHA * x.before[i];
    r = r ?: compare(target, &y);
    free_array(&x);
    free_array(&y);
    return r;
}

static int gemm_with_buffer(struct target *target, bool is_tiny, size_t n, cl_mem a, cl_mem b,
                            cl_mem c)
{
    size_t size = 0;
    cl_mem temporary;
    int r = 0;

    if (!is_tiny)
        r = CLBlastSGemmTempBufferSize(COLUMN, PLAIN, PLAIN, n, n, n, 0, n, 0, n, 0, n,
                                       &target->queue, &size);
    temporary = clCreateBuffer(target->context, CL_MEM_READ_WRITE, size ?: 4, NULL, NULL);
    r = r
            ?: CLBlastSgemmWithTempBuffer(COLUMN, PLAIN, PLAIN, n, n, n, ALPHA, a, 0, n, b, 0, n,
                                          BETA, c, 0, n, &target->queue, NULL, temporary);
    clReleaseMemObject(temporary);
    return r;
}

static bool shares_a(const char *form)
{
    return strcmp(form, "strided_one_a") == 0;
}

static int call_product(struct target *target, const char *form, size_t n, cl_mem a, cl_mem b,
                        cl_mem c)
{
    const float alphas[] = { ALPHA, ALPHA }, betas[] = { BETA, BETA };
    const size_t offsets[] = { 0, n * n };
    cl_command_queue *queue = &target->queue;

    if (strcmp(form, "gemm") == 0)
        return CLBlastSgemm(COLUMN, PLAIN, PLAIN, n, n, n, ALPHA, a, 0, n, b, 0, n, BETA, c, 0, n,
                            queue, NULL);
    /* Swapping the factors makes it the same product. */
    if (strcmp(form, "gemm_row") == 0)
        return CLBlastSgemm(CLBlastLayoutRowMajor, PLAIN, PLAIN, n, n, n, ALPHA, b, 0, n, a, 0, n,
                            BETA, c, 0, n, queue, NULL);
    if (strstr(form, "_buffer"))
        return gemm_with_buffer(target, strstr(form, "tiny"), n, a, b, c);
    if (strcmp(form, "batched") == 0)
        return CLBlastSgemmBatched(COLUMN, PLAIN, PLAIN, n, n, n, alphas, a, offsets, n, b, offsets,
                                   n, betas, c, offsets, n, 2, queue, NULL);
    if (strstr(form, "strided"))
        return CLBlastSgemmStridedBatched(COLUMN, PLAIN, PLAIN, n, n, n, ALPHA, a, 0, n,
                                          shares_a(form) ? 0 : n * n, b, 0, n, n * n, BETA, c, 0, n,
                                          n * n, 2, queue, NULL);
    if (strcmp(form, "syrk") == 0)
        return CLBlastSsyrk(COLUMN, CLBlastTriangleUpper, PLAIN, n, n, ALPHA, a, 0, n, BETA, c, 0,
                            n, queue, NULL);
    if (strcmp(form, "syr2k") == 0)
        return CLBlastSsyr2k(COLUMN, CLBlastTriangleUpper, PLAIN, n, n, ALPHA, a, 0, n, b, 0, n,
                             BETA, c, 0, n, queue, NULL);
    return CLBlastNotImplemented;
}

static void expect_product(const char *form, size_t n, const float *a, const float *b, float *c)
{
    const bool is_symmetric = strncmp(form, "syr", 3) == 0, is_rank_k = strcmp(form, "syrk") == 0;

    for (size_t j = 0; j < n; j++) {
        for (size_t i = 0; i < (is_symmetric ? j + 1 : n); i++) {
            float sum = 0;

            for (size_t k = 0; k < n; k++) {
                if (is_rank_k)
                    sum += a[i + k * n] * a[j + k * n];
                else if (is_symmetric)
                    sum += a[i + k * n] * b[j + k * n] + b[i + k * n] * a[j + k * n];
                else
                    sum += a[i + k * n] * b[k + j * n];
            }
            c[i + j * n] = ALPHA * sum + BETA * c[i + j * n];
        }
    }
}

int run_product(struct target *target, const char *form, size_t n)
{
    const bool is_batch = strcmp(form, "batched") == 0 || strstr(form, "strided");
    const size_t count = n * n * (is_batch ? 2 : 1);
    struct array a = new_array(target, count, 1), b = new_array(target, count, 2),
                 c = new_array(target, count, 3);
    int r = call_product(target, form, n, a.buffer, b.buffer, c.buffer);

    for (size_t at = 0; at < count; at += n * n)
        expect_product(form, n, a.before + (shares_a(form) ? 0 : at), b.before + at, c.before + at);
    r = r ?: compare(target, &c);
    free_array(&a);
    free_array(&b);
    free_array(&c);
    return r;
}
