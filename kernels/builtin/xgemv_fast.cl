typedef ELEMENT_VECTOR(VW2) vector_t;

#define VECTORS (WPT2 / VW2)

/* Few threads cover the whole matrix, so each keeps a batch of columns in flight, in about 64
 * registers. NVRTC holds those loads back unless told that one block at a time will do. */
#define COLUMN_BYTES (WPT2 * (ELEMENT_BYTES < 4 ? 4 : ELEMENT_BYTES))
#define BATCH (COLUMN_BYTES < 256 ? 256 / COLUMN_BYTES : 1)
#ifdef __CUDACC__
#define GROUP_SIZE __launch_bounds__(WGS2, 1)
#else
#define GROUP_SIZE __attribute__((reqd_work_group_size(WGS2, 1, 1)))
#endif

/* y = alpha A x + beta y for a column-major A, where WGS2 * WPT2 divides m. A thread owns WPT2
 * consecutive rows, and the group stages x in local memory. */
__kernel GROUP_SIZE
void gemv_fast(int m, int n, element_t alpha, element_t beta, __global const vector_t *restrict a,
               __global const element_t *restrict x, __global element_t *restrict y)
{
    __local number_t staged[BATCH];
    const int thread = get_local_id(0), row = get_global_id(0) * WPT2, height = m / VW2;
    number_t sums[WPT2];

#pragma unroll
    for (int w = 0; w < WPT2; w++)
        sums[w] = number_zero();

    a += row / VW2;
    for (int first = 0; first < n; first += BATCH) {
        vector_t loaded[BATCH][VECTORS];

        /* Past the last column, that one is loaded again and multiplied by zero. */
#pragma unroll
        for (int c = 0; c < BATCH; c++)
#pragma unroll
            for (int v = 0; v < VECTORS; v++)
                loaded[c][v] = (a + (uint)(min(first + c, n - 1) * height))[v];
#pragma unroll
        for (int done = 0; done < BATCH; done += WGS2) {
            const int c = done + thread;

            if (c < BATCH)
                staged[c] = first + c < n ? to_number(x[first + c]) : number_zero();
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int c = 0; c < BATCH; c++)
#pragma unroll
            for (int w = 0; w < WPT2; w++)
                sums[w] = number_mad(to_number(loaded[c][w / VW2].at[w % VW2]), staged[c], sums[w]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int w = 0; w < WPT2; w++) {
        const number_t kept = number_mad(to_number(beta), to_number(y[row + w]), number_zero());

        y[row + w] = to_element(number_mad(to_number(alpha), sums[w], kept));
    }
}
