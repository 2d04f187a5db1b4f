/* Lets NVRTC compile OpenCL C that keeps to scalar arithmetic and these names. */
#define __kernel extern "C" __global__
#define __global
#define __private
#define __constant const
#define __local __shared__
#define restrict __restrict__
#define reqd_work_group_size(x, y, z) launch_bounds((x) * (y) * (z))

#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define barrier(fences) __syncthreads()
#define atomic_add atomicAdd
#define atomic_min atomicMin
#define atomic_max atomicMax
#define atomic_xchg atomicExch
#define atomic_cmpxchg atomicCAS
#define atomic_inc(address) atomicAdd(address, 1)
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#define mad(a, b, c) ((a) * (b) + (c))
#define clamp(x, low, high) min(max(x, low), high)

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define ALONG(vector, d) ((size_t)((d) == 0 ? (vector).x : (d) == 1 ? (vector).y : (vector).z))
#define get_local_id(d) ALONG(threadIdx, d)
#define get_local_size(d) ALONG(blockDim, d)
#define get_group_id(d) ALONG(blockIdx, d)
#define get_num_groups(d) ALONG(gridDim, d)
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
#define get_global_size(d) (get_num_groups(d) * get_local_size(d))
