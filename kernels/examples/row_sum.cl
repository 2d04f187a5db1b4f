// Sums each row of a matrix. TEAM threads share a row: long rows want a large team, so that all
// of the device is at work, and short rows a small one, so that no thread is idle.
//
// %VALUES% BLOCK block 64,128,256,512,1024
// %VALUES% TEAM team 1,2,4,8,16,32,64,128,256,512,1024

__kernel void row_sum(int rows, int columns, __global const element_t *restrict matrix,
                      __global element_t *restrict sums)
{
    __local element_t partial[BLOCK];
    const int thread = get_local_id(0), member = thread % TEAM, row = get_global_id(0) / TEAM;
    element_t sum = 0;

    for (int column = member; row < rows && column < columns; column += TEAM)
        sum += matrix[row * columns + column];
    partial[thread] = sum;
    for (int width = TEAM / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < width)
            partial[thread] += partial[thread + width];
    }
    if (member == 0 && row < rows)
        sums[row] = partial[thread];
}
