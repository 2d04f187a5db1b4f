typedef ELEMENT_VECTOR(VW2) vector_t;

#define VECTORS (WPT2 / VW2)

/* Few threads cover the whole matrix, so each loads the next batch of columns while it adds up
 * the last; a batch takes about 64 registers. NVRTC holds those loads back unless told that one
 * block at a time will do. */
#define COLUMN_BYTES (WPT2 * (ELEMENT_BYTES < 4 ? 4 : ELEMENT_BYTES))
#define BATCH (COLUMN_BYTES < 256 ? 256 / COLUMN_BYTES : 1)
#ifdef __CUDACC__
#define GROUP_SIZE __launch_bounds__(WGS2, 1)
#else
#define GROUP_SIZE __attribute__((reqd_work_group_size(WGS2, 1, 1)))
#endif

#define SHARE ((BATCH + WGS2 - 1) / WGS2)

/* A thread's part of some columns, and its share of the elements of x that go with them. */
typedef struct {
    vector_t a[BATCH][VECTORS];
    element_t x[SHARE];
} batch_t;

/* Past the last column, that one is loaded again; it will be multiplied by zero. */
static inline void load(batch_t *batch, __global const vector_t *rows, int height,
                        __global const element_t *x, int first, int n)
{
#pragma unroll
    for (int s = 0; s < SHARE; s++)
        batch->x[s] = x[min(first + s * WGS2 + (int)get_local_id(0), n - 1)];
#pragma unroll
    for (int c = 0; c < BATCH; c++)
#pragma unroll
        for (int v = 0; v < VECTORS; v++)
            batch->a[c][v] = (rows + (uint)(min(first + c, n - 1) * height))[v];
}

/* clang-format off */
#define ACCUMULATE(batch, first)                                                                   \
    _Pragma("unroll") for (int s = 0, c = thread; s < SHARE; s++, c += WGS2)                       \
        if (c < BATCH)                                                                             \
            staged[c] = (first) + c < n ? to_number(batch.x[s]) : number_zero();                   \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    _Pragma("unroll") for (int c = 0; c < BATCH; c++)                                              \
        _Pragma("unroll") for (int w = 0; w < WPT2; w++)                                           \
            sums[w] = number_mad(to_number(batch.a[c][w / VW2].at[w % VW2]), staged[c], sums[w]);  \
    barrier(CLK_LOCAL_MEM_FENCE)
/* clang-format on */

/* y = alpha A x + beta y for a column-major A, where WGS2 * WPT2 divides m. A thread owns WPT2
 * consecutive rows, and the group stages x in local memory. */
__kernel GROUP_SIZE void gemv_fast(int m, int n, element_t alpha, element_t beta,
                                   __global const vector_t *restrict a,
                                   __global const element_t *restrict x,
                                   __global element_t *restrict y)
{
    __local number_t staged[BATCH];
    const int thread = get_local_id(0), row = get_global_id(0) * WPT2, height = m / VW2;
    number_t sums[WPT2];
    batch_t even, odd;

#pragma unroll
    for (int w = 0; w < WPT2; w++)
        sums[w] = number_zero();

    a += row / VW2;
    load(&even, a, height, x, 0, n);
    for (int first = 0; first < n; first += 2 * BATCH) {
        load(&odd, a, height, x, first + BATCH, n);
        ACCUMULATE(even, first);
        load(&even, a, height, x, first + 2 * BATCH, n);
        ACCUMULATE(odd, first + BATCH);
    }

#pragma unroll
    for (int w = 0; w < WPT2; w++) {
        const number_t kept = number_mad(to_number(beta), to_number(y[row + w]), number_zero());

        y[row + w] = to_element(number_mad(to_number(alpha), sums[w], kept));
    }
}
