typedef ELEMENT_VECTOR(VW2) vector_t;

#define VECTORS (WPT2 / VW2)

/* Few threads cover the whole matrix, so each needs many columns in flight: up to 256 bytes. */
#define WANTED (256 / (WPT2 * ELEMENT_BYTES))
#define BATCH (WANTED >= 64 && WGS2 % 64 == 0 ? 64 : WANTED >= 32 && WGS2 % 32 == 0 ? 32 : \
               WANTED >= 16 && WGS2 % 16 == 0 ? 16 : WANTED >= 8 && WGS2 % 8 == 0 ? 8 : \
               WANTED >= 4 && WGS2 % 4 == 0 ? 4 : 1)

/* y = alpha A x + beta y for a column-major A, where WGS2 * WPT2 divides m and WGS2 divides n.
 * A thread owns WPT2 consecutive rows. The group stages x in local memory, WGS2 at a time. */
__kernel __attribute__((reqd_work_group_size(WGS2, 1, 1)))
void gemv_fast(int m, int n, element_t alpha, element_t beta, __global const vector_t *restrict a,
               __global const element_t *restrict x, __global element_t *restrict y)
{
    __local element_t staged[WGS2];
    const uint thread = get_local_id(0), row = get_global_id(0) * WPT2, height = m / VW2;
    element_t next = x[thread];
    number_t sums[WPT2];

#pragma unroll
    for (int w = 0; w < WPT2; w++)
        sums[w] = number_zero();

    for (uint first = 0; first < (uint)n; first += WGS2) {
        staged[thread] = next;
        if (first + WGS2 < (uint)n)
            next = x[first + WGS2 + thread];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint done = 0; done < WGS2; done += BATCH) {
            __global const vector_t *columns = a + (first + done) * height + row / VW2;
            vector_t loaded[BATCH][VECTORS];

#pragma unroll
            for (int c = 0; c < BATCH; c++)
#pragma unroll
                for (int v = 0; v < VECTORS; v++)
                    loaded[c][v] = columns[c * height + v];
#pragma unroll
            for (int c = 0; c < BATCH; c++)
#pragma unroll
                for (int w = 0; w < WPT2; w++)
                    sums[w] = number_mad(to_number(loaded[c][w / VW2].at[w % VW2]),
                                         to_number(staged[done + c]), sums[w]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int w = 0; w < WPT2; w++) {
        const number_t kept = number_mad(to_number(beta), to_number(y[row + w]), number_zero());

        y[row + w] = to_element(number_mad(to_number(alpha), sums[w], kept));
    }
}
