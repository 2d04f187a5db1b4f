/* Folds a group's values into sums[0]. The number of threads is a power of two. */
#define REDUCE(sums, thread, threads)                                                              \
    for (uint width = (threads) / 2; width > 0; width /= 2) {                                      \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        if (thread < width)                                                                        \
            sums[thread] = number_add(sums[thread], sums[thread + width]);                         \
    }

#define IN_FLIGHT 4

/* Stage one: 2 * WGS2 groups stride over the input, and each leaves one partial sum. */
__kernel __attribute__((reqd_work_group_size(WGS1, 1, 1))) void
dot_partial(int n, __global const element_t *restrict x, __global const element_t *restrict y,
            __global number_t *restrict partial)
{
    __local number_t sums[WGS1];
    const uint thread = get_local_id(0), stride = 2 * WGS2 * WGS1;
    number_t sum = number_zero();
    uint i = get_global_id(0);

    for (; i + (IN_FLIGHT - 1) * stride < (uint)n; i += IN_FLIGHT * stride) {
        element_t xs[IN_FLIGHT], ys[IN_FLIGHT];

#pragma unroll
        for (uint j = 0; j < IN_FLIGHT; j++) {
            xs[j] = x[i + j * stride];
            ys[j] = y[i + j * stride];
        }
#pragma unroll
        for (uint j = 0; j < IN_FLIGHT; j++)
            sum = number_mad(to_number(xs[j]), to_number(ys[j]), sum);
    }
    for (; i < (uint)n; i += stride)
        sum = number_mad(to_number(x[i]), to_number(y[i]), sum);

    sums[thread] = sum;
    REDUCE(sums, thread, WGS1)
    if (thread == 0)
        partial[get_group_id(0)] = sums[0];
}

/* Stage two: one group adds them up. */
__kernel __attribute__((reqd_work_group_size(WGS2, 1, 1))) void
dot_total(__global const number_t *restrict partial, __global element_t *restrict total)
{
    __local number_t sums[WGS2];
    const uint thread = get_local_id(0);

    sums[thread] = number_add(partial[thread], partial[thread + WGS2]);
    REDUCE(sums, thread, WGS2)
    if (thread == 0)
        *total = to_element(sums[0]);
}
