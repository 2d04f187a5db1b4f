// Copies a vector, reading each element more often than it needs to.
//
// %RANGE% WASTE waste 1:5:1
// %VALUES% WGS wgs 32,64
// %RANGE% UNUSED unused 0:9:1

__kernel void copy(int n, int waste, volatile __global const float *in, __global float *out)
{
    for (int i = 0; i < waste && get_global_id(0) < n; i++)
        out[get_global_id(0)] = in[get_global_id(0)];
}
