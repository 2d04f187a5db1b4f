// CUB's own exclusive scan with a custom operator, built with this node's parameters:
//
//   nvcc -O3 -arch=native $(paramctl lookup 0 cub/scan.exclusive.max --format defines) cub_scan.cu
//
// It checks the result against CUB's default policy and times both. Written for CUB 3.0.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <tuple>
#include <vector>

#include <cub/device/device_scan.cuh>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/tabulate.h>

// With another --precision, define this too.
#ifndef SCAN_ITEM
#define SCAN_ITEM int32_t
#endif
using Item = SCAN_ITEM;

// CUB has tuned policies only for the operators that it can recognise.
struct Larger {
    __host__ __device__ Item operator()(Item a, Item b) const
    {
        return a > b ? a : b;
    }
};

template <unsigned NS, unsigned L2W>
using Delays = std::tuple<cub::detail::no_delay_constructor_t<L2W>,
                          cub::detail::fixed_delay_constructor_t<NS, L2W>,
                          cub::detail::exponential_backoff_constructor_t<NS, L2W>,
                          cub::detail::exponential_backoff_jitter_constructor_t<NS, L2W>,
                          cub::detail::exponential_backoff_jitter_window_constructor_t<NS, L2W>,
                          cub::detail::exponential_backon_jitter_window_constructor_t<NS, L2W>,
                          cub::detail::exponential_backon_jitter_constructor_t<NS, L2W>,
                          cub::detail::exponential_backon_constructor_t<NS, L2W>>;

struct Tuned : cub::ChainedPolicy<500, Tuned, Tuned> {
    using MaxPolicy = Tuned;
    using ScanPolicyT = cub::AgentScanPolicy<
        TUNE_THREADS, TUNE_ITEMS, Item,
        TUNE_TRANSPOSE ? cub::BLOCK_LOAD_WARP_TRANSPOSE : cub::BLOCK_LOAD_DIRECT,
        TUNE_LOAD ? cub::LOAD_CA : cub::LOAD_DEFAULT,
        TUNE_TRANSPOSE ? cub::BLOCK_STORE_WARP_TRANSPOSE : cub::BLOCK_STORE_DIRECT,
        cub::BLOCK_SCAN_WARP_SCANS, cub::detail::MemBoundScaling<TUNE_THREADS, TUNE_ITEMS, Item>,
        std::tuple_element_t<TUNE_DELAY_CONSTRUCTOR_ID,
                             Delays<TUNE_MAGIC_NS, TUNE_L2_WRITE_LATENCY_NS>>>;
};

using Start = cub::detail::InputValue<Item>;
using TunedScan = cub::DispatchScan<const Item *, Item *, Larger, Start, unsigned, Item,
                                    cub::ForceInclusive::No, Tuned>;

// Rises with noise, so that the maximum keeps changing.
struct Sample {
    __device__ Item operator()(unsigned i) const
    {
        return static_cast<Item>(i - (i * 2654435761u >> 20));
    }
};

static void check(cudaError_t error)
{
    if (error == cudaSuccess)
        return;
    std::fprintf(stderr, "cub_scan: %s\n", cudaGetErrorString(error));
    std::exit(1);
}

// The median rate in GB/s of `scan`, which takes temporary storage as CUB's functions do.
template <class Scan> static double measure(unsigned count, Scan scan)
{
    std::vector<float> ms(31);
    cudaEvent_t start, end;
    size_t bytes = 0;

    check(scan(nullptr, bytes));
    thrust::device_vector<char> storage(bytes);
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    for (float &each : ms) {
        // An untimed run first keeps the GPU busy while the timed one is queued.
        check(scan(storage.data().get(), bytes));
        check(cudaEventRecord(start));
        check(scan(storage.data().get(), bytes));
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&each, start, end));
    }
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(end));
    std::sort(ms.begin(), ms.end());
    return 2e-6 * count * sizeof(Item) / ms[ms.size() / 2];
}

int main()
{
    const unsigned count = 1u << 28;
    thrust::device_vector<Item> input(count), by_default(count), by_tuned(count);
    const Item *in = input.data().get();

    thrust::tabulate(input.begin(), input.end(), Sample());
    const double before = measure(count, [&](void *storage, size_t &bytes) {
        return cub::DeviceScan::ExclusiveScan(storage, bytes, in, by_default.data().get(), Larger(),
                                              Item(0), count);
    });
    const double after = measure(count, [&](void *storage, size_t &bytes) {
        return TunedScan::Dispatch(storage, bytes, in, by_tuned.data().get(), Larger(),
                                   Start(Item(0)), count, nullptr);
    });

    if (!thrust::equal(by_default.begin(), by_default.end(), by_tuned.begin())) {
        std::fprintf(stderr, "cub_scan: the two policies disagree\n");
        return 1;
    }
    std::printf("default %.0f GB/s\ntuned %.0f GB/s\n", before, after);
}
