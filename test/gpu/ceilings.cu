// What cuBLAS and a plain copy reach at the sizes that paramd times at. Prints "NAME RATE" lines.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cublas_v2.h>

static void check(int error)
{
    if (error == 0)
        return;
    std::fprintf(stderr, "ceilings: error %d\n", error);
    std::exit(1);
}

__global__ void fill(float *values)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned bits = i * 2654435761u;

    bits = (bits ^ bits >> 15) * 2246822519u;
    values[i] = static_cast<int>(bits ^ bits >> 13) * 0x1p-31f;
}

// `work` is in bytes or in operations, and the rate in billions of them a second.
template <class Run> static void report(const char *name, double work, Run run)
{
    std::vector<float> ms(15);
    cudaEvent_t start, end;

    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    for (float &each : ms) {
        // An untimed run first keeps the GPU busy while the timed one is queued.
        check(run());
        check(cudaEventRecord(start));
        check(run());
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&each, start, end));
    }
    std::sort(ms.begin(), ms.end());
    std::printf("%s %.0f\n", name, work * 1e-6 / ms[ms.size() / 2]);
}

int main()
{
    const int all = 1 << 28, vector = 1 << 27, wide = 16384, square = 4096;
    const float alpha = 0.75f, beta = -0.5f;
    cublasHandle_t blas;
    float *x, *y;

    check(cublasCreate(&blas));
    check(cudaMalloc(&x, all * sizeof(float)));
    check(cudaMalloc(&y, all * sizeof(float)));
    fill<<<all / 256, 256>>>(x);
    report("copy", 8.0 * all,
           [&] { return cudaMemcpyAsync(y, x, all * sizeof(float), cudaMemcpyDeviceToDevice); });
    report("saxpy", 12.0 * vector, [&] { return cublasSaxpy(blas, vector, &alpha, x, 1, y, 1); });
    report("sgemv", 4.0 * wide * wide, [&] {
        return cublasSgemv(blas, CUBLAS_OP_N, wide, wide, &alpha, x, wide, y, 1, &beta, y + wide,
                           1);
    });
    report("sgemm", 2.0 * square * square * square, [&] {
        return cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, square, square, square, &alpha, x,
                           square, x + vector, square, &beta, y, square);
    });
    // With its result left on the device, the dot product does not wait for the host.
    check(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    report("sdot", 8.0 * vector, [&] { return cublasSdot(blas, vector, x, 1, y, 1, y + vector); });
}
