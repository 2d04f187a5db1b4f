// Kernels that try the clock and the checker. Each says what its `mode` does; 0 is the plain way.

/* Faults unless it starts from fresh data. */
__kernel void insist(int n, int mode, __global float *x, __global int *visits)
{
    const int i = get_global_id(0);

    if (x[i] > 2 || visits[i] != 0)
        x[((long)n << 32) + i] = 0;
    x[i] += mode == 1 ? 0 : 4;
    visits[i] = 1;
}

static float copy_slowly(volatile __global const float *from, int reads)
{
    float value = 0;

    for (int i = 0; i < reads; i++)
        value = *from;
    return value;
}

/* Mode 1 takes far longer than mode 0, but no time at all if y holds what it left there. */
__kernel void lazy(int n, int mode, __global const float *x, __global float *y)
{
    const int i = get_global_id(0);

    if (mode == 0 || y[i] != x[i])
        y[i] = copy_slowly(&x[i], mode ? 10000 : 300);
}

/* The same, with a flag in scratch. */
__kernel void flagged(int n, int mode, __global const float *x, __global float *y,
                      __global int *done)
{
    const int i = get_global_id(0);

    if (mode == 0 || !done[i])
        y[i] = copy_slowly(&x[i], mode ? 10000 : 300);
    done[i] = 1;
}

/* Mode 1 is the fast one. */
__kernel void hurry(int n, int mode, __global const float *x, __global float *y)
{
    y[get_global_id(0)] = copy_slowly(&x[get_global_id(0)], mode ? 1 : 100000);
}

/* The sum of each row. Mode 1 adds from the far end, mode 2
 * in sixteen lanes, and mode 3 loses a term. */
__kernel void sums(int n, int mode, __global const float *x, __global float *y)
{
    __global const float *row = x + get_global_id(0) * n;
    const int lanes = mode == 2 ? 16 : 1;
    float sum = 0;

    for (int lane = 0; lane < lanes; lane++) {
        float part = 0;

        for (int i = lane; i < n - (mode == 3); i += lanes)
            part += row[mode == 1 ? n - 1 - i : i];
        sum += part;
    }
    y[get_global_id(0)] = sum;
}

/* Mode 1 is a little off, 2 has the wrong infinity, 3 leaves a NaN unwritten, and 4 has a number in
 * its place. */
__kernel void masked(int n, int mode, float mask, __global const float *x, __global float *y)
{
    const int i = get_global_id(0);
    const float hidden = mask != 0 ? mask : log(x[i] - x[i]);

    if (i % 3 == 0)
        y[i] = mode == 2 ? -hidden : hidden;
    else if (x[i] >= 0 || mode < 3)
        y[i] = sqrt(x[i]) * (mode == 1 ? 1.0003f : 1);
    else if (mode == 4)
        y[i] = 0;
}

/* Mode 1 is wrong near the end, and mode 2 writes to the input there, both only if n is large. */
__kernel void scale(int n, int mode, float factor, __global float *x, __global float *y)
{
    const int i = get_global_id(0);
    const int is_struck = n > 50000 && i == n - 5000;

    y[i] = factor * x[i] + (is_struck && mode == 1);
    if (is_struck && mode == 2)
        x[i] = 0;
}

__kernel void scale_plainly(int n, float factor, __global const float *x, __global float *y)
{
    y[get_global_id(0)] = factor * x[get_global_id(0)];
}

/* One element is not zero, unless mode is 1. */
__kernel void needle(int n, int mode, __global const float *x, __global float *y)
{
    const int i = get_global_id(0);

    y[i] = i == 777 && mode == 0 ? x[i] : 0;
}

/* Mode 1 is wrong if an input is not from low to high. Modes 2 and 3 are wrong at those ends. */
__kernel void bounded(int n, int mode, int low, int high, __global const element_t *x,
                      __global element_t *y)
{
    const int i = get_global_id(0);
    const int is_outside = x[i] < low || x[i] > high, is_at_end = x[i] == (mode == 2 ? low : high);

    y[i] = (mode == 1 ? is_outside : mode > 1 && is_at_end) ? 1000 : x[i];
}
