/* The gradient of a basis without tensor structure, as a product with a small matrix for each of
 * DIMENSIONS components. A block is GROUPS groups of ROWS threads. A group takes NB elements; each
 * of its threads keeps one row of the matrix and NB sums in registers.
 *
 * The basis entry for component c, point q and node p is at (c * points + q) * nodes + p. */

#define COLUMNS (GROUPS * NB)

/* clang-format off */
/* Copies the block's inputs, DEPTH for each element, with zeros past the last element. */
#define STAGE(staged, from, first, n)                                                              \
    for (uint i = get_local_id(1) * ROWS + get_local_id(0); i < COLUMNS * DEPTH;                   \
         i += GROUPS * ROWS)                                                                       \
        staged[i] = (first) * DEPTH + i < (uint)(n) * DEPTH ? (from)[(first) * DEPTH + i] : 0

#define ACCUMULATE(sums, row, staged)                                                              \
    _Pragma("unroll") for (int e = 0; e < NB; e++)                                                 \
        _Pragma("unroll") for (int i = 0; i < DEPTH; i++)                                          \
            sums[e] += row[i] * staged[(get_local_id(1) * NB + e) * DEPTH + i]
/* clang-format on */

static inline void store(__global double *to, const double *sums, uint first, uint n)
{
    const uint mine = first + get_local_id(1) * NB;

#pragma unroll
    for (uint e = 0; e < NB; e++)
        if (mine + e < n)
            to[(mine + e) * ROWS + get_local_id(0)] = sums[e];
}

#if !TRANSPOSED

/* From DEPTH nodes to ROWS points. The inputs are staged once, and serve every component. */
__kernel __attribute__((reqd_work_group_size(ROWS, GROUPS, 1))) void
gradient(int n, __global const double *restrict basis, __global const double *restrict nodes,
         __global double *restrict points)
{
    __local double staged[COLUMNS * DEPTH], matrix[ROWS * DEPTH];
    const uint first = get_group_id(0) * COLUMNS, point = get_local_id(0);

    STAGE(staged, nodes, first, n);
    for (uint c = 0; c < DIMENSIONS; c++) {
        double row[DEPTH], sums[NB] = { 0 };

        for (uint i = get_local_id(1) * ROWS + point; i < ROWS * DEPTH; i += GROUPS * ROWS)
            matrix[i] = basis[c * ROWS * DEPTH + i];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < DEPTH; i++)
            row[i] = matrix[point * DEPTH + i];
        ACCUMULATE(sums, row, staged);
        store(points + c * n * ROWS, sums, first, n);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

#else

/* From DEPTH points to ROWS nodes. Both operands change with the component; the sums go on. */
__kernel __attribute__((reqd_work_group_size(ROWS, GROUPS, 1))) void
gradient_transposed(int n, __global const double *restrict basis,
                    __global const double *restrict points, __global double *restrict nodes)
{
    __local double staged[COLUMNS * DEPTH];
    const uint first = get_group_id(0) * COLUMNS, node = get_local_id(0);
    double sums[NB] = { 0 };

    for (uint c = 0; c < DIMENSIONS; c++) {
        double row[DEPTH];

        STAGE(staged, points + c * n * DEPTH, first, n);
#pragma unroll
        for (int i = 0; i < DEPTH; i++)
            row[i] = basis[(c * DEPTH + i) * ROWS + node];
        barrier(CLK_LOCAL_MEM_FENCE);
        ACCUMULATE(sums, row, staged);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store(nodes, sums, first, n);
}

#endif
