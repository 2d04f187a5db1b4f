// CUB's own scan agent behind plain entry points, for tuning the code that an app will run. Its
// use of registers differs from the built-in scan's, and with that which tile sizes fill a GPU.
// Written for CUB 3; NVRTC cannot build the earlier releases.
#define CCCL_DISABLE_PDL
#include <cub/agent/agent_scan.cuh>
#include <cuda/std/tuple>

struct Larger {
    __device__ element_t operator()(element_t a, element_t b) const
    {
        return a > b ? a : b;
    }
};

using Delay = cuda::std::tuple_element_t<
    STRATEGY,
    cuda::std::tuple<cub::detail::no_delay_constructor_t<FIRST_NS>,
                     cub::detail::fixed_delay_constructor_t<NS, FIRST_NS>,
                     cub::detail::exponential_backoff_constructor_t<NS, FIRST_NS>,
                     cub::detail::exponential_backoff_jitter_constructor_t<NS, FIRST_NS>,
                     cub::detail::exponential_backoff_jitter_window_constructor_t<NS, FIRST_NS>,
                     cub::detail::exponential_backon_jitter_window_constructor_t<NS, FIRST_NS>,
                     cub::detail::exponential_backon_jitter_constructor_t<NS, FIRST_NS>,
                     cub::detail::exponential_backon_constructor_t<NS, FIRST_NS>>>;

// The description has scaled the nominal sizes already.
struct Unscaled {
    static constexpr int BLOCK_THREADS = THREADS, ITEMS_PER_THREAD = ITEMS;
};

using Policy =
    cub::AgentScanPolicy<THREADS, ITEMS, element_t,
                         TRANSPOSE ? cub::BLOCK_LOAD_WARP_TRANSPOSE : cub::BLOCK_LOAD_DIRECT,
                         CACHE_LOADS ? cub::LOAD_CA : cub::LOAD_DEFAULT,
                         TRANSPOSE ? cub::BLOCK_STORE_WARP_TRANSPOSE : cub::BLOCK_STORE_DIRECT,
                         cub::BLOCK_SCAN_WARP_SCANS, Unscaled, Delay>;

using Agent = cub::detail::scan::AgentScan<Policy, const element_t *, element_t *, Larger,
                                           element_t, unsigned, element_t>;

// The tiles' state is one pointer, so a buffer can be passed in its place.
using States = cub::ScanTileState<element_t>;
static_assert(sizeof(States) == sizeof(void *));

extern "C" __global__ void scan_reset(int tiles, States states)
{
    states.InitializeStatus(tiles);
}

extern "C" __global__ __launch_bounds__(THREADS) void scan_tiles(const element_t *in,
                                                                 element_t *out, States states,
                                                                 int first_tile, element_t start,
                                                                 unsigned n)
{
    __shared__ Agent::TempStorage storage;

    Agent(storage, in, out, Larger(), start).ConsumeRange(n, states, first_tile);
}
