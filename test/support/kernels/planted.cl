// Doubles a vector, with a fault of the test's choosing.
//
// %RANGE% FAULT fault 0:8:1
// %VALUES% WGS wgs 32,64,128

enum {
    NONE,
    WRONG,
    OVERRUN,
    CRASH,
    ENDLESS,
    SYNTAX,
    UNWRITTEN,
    TO_INPUT,
    RAGGED
};

__kernel void twice(int n, __global float *in, __global float *out)
{
    const int i = get_global_id(0);

    if (i >= n || (FAULT == UNWRITTEN && i == n - 1) || (FAULT == RAGGED && i >= n / WGS * WGS))
        return;
    out[i] = (FAULT == WRONG && i == 0 ? 2.001f : 2.0f) * in[i];
    if (FAULT == OVERRUN && i == 0)
        out[n] = 0;
    if (FAULT == CRASH)
        out[((long)n << 32) + i] = 0;
    if (FAULT == TO_INPUT)
        in[i] = 0;
    while (FAULT == ENDLESS && ((volatile __global float *)in)[i] < 2)
        continue;
#if FAULT == 5
    no_such_name++;
#endif
}
