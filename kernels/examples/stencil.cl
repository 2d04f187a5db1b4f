// One step of heat diffusion on a grid of width by height, whose edge stays as it is.
//
// %VALUES% BLOCK_X bx 8,16,32,64,128,256
// %VALUES% BLOCK_Y by 1,2,4,8,16
// %VALUES% COLUMNS columns 1,2,4
// %RANGE% ROWS rows 1:8:1

static inline float diffuse(float centre, float north, float south, float west, float east)
{
    return 0.5f * centre + 0.125f * (north + south + west + east);
}

// A thread walks down ROWS rows in each of COLUMNS columns, and so loads most cells only once.
__kernel void stencil(int width, int height, __global const float *restrict in,
                      __global float *restrict out)
{
    const int top = get_global_id(1) * ROWS;

#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        const int x = (get_group_id(0) * COLUMNS + c) * BLOCK_X + get_local_id(0);
        float cells[ROWS + 2];

        if (x >= width)
            return;
#pragma unroll
        for (int r = 0; r < ROWS + 2; r++)
            cells[r] = in[clamp(top + r - 1, 0, height - 1) * width + x];
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const int y = top + r, at = y * width + x;

            if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
                out[at] = diffuse(cells[r + 1], cells[r], cells[r + 2], in[at - 1], in[at + 1]);
            else if (y < height)
                out[at] = cells[r + 1];
        }
    }
}

// The reference: one thread for each cell, and nothing to get wrong.
__kernel void stencil_plain(int width, int height, __global const float *in, __global float *out)
{
    const int x = get_global_id(0), y = get_global_id(1), at = y * width + x;

    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        out[at] = diffuse(in[at], in[at - width], in[at + width], in[at - 1], in[at + 1]);
    else if (x < width && y < height)
        out[at] = in[at];
}
